"""What people read in place of the names of the deliberation audit's metrics."""

ROUTERS = {
    "argmax": "Most confident agent",
    "random": "Random agent",
    "first": "First agent",
    "majority": "Majority vote",
    "weighted_vote": "Vote weighted by confidence",
    "calibrated": "Most confident, recalibrated",
    "best_model": "Best model alone",
    "learned": "Learned router",
    "oracle": "Oracle",
}
ARMS = {
    "argmax": "The most confident agent speaks.",
    "single": "One call to one model.",
    "lock": "The most confident agent speaks, and is held to its poll.",
    "calibrated": "The most confident agent speaks, once scores are recalibrated.",
    "vote": "One model's most common answer, for as many tokens.",
}
ORIGINS = {
    "self_revert": "Its own earlier answer",
    "incumbent_pull": "The approved answer",
    "peer_echo": "A peer's answer",
    "novel": "A new answer",
}
SIGNALS = {
    "stated": "Confidence as stated",
    "shuffled": "Confidence, shuffled",
    "noisy_oracle": "The truth, with noise",
}
REGRESSIONS = {
    "correctness": "The poll is right",
    "divergence": "The speaker changes its answer",
    "adoption": "The speaker takes a peer's answer",
    "outcome": "The trace ends right",
    "outcome_firth": "The trace ends right, by Firth's fit",
    "outcome_dropped": "The trace ends right, without solvable turns",
    "outcome_split": "The trace ends right, with solvable turns split",
}
PREDICTORS = {
    "confidence": "confidence",
    "tier": "tier",
    "confidence_x_tier": "confidence × tier",
    "round": "round",
    "poll_correct": "its own poll is right",
    "peer_confidence": "the peer's confidence",
    "peer_correct": "the peer is right",
    "pool_solvable": "share of solvable turns",
    "router_picked": "share of right picks",
    "routing_slack": "share of missed picks",
    "selected_confidence": "confidence of the speaker",
    "divergence_rate": "rate of changed answers",
    "helped_rate": "rate of helpful changes",
    "hurt_rate": "rate of harmful changes",
}
_SCORES = {"": "", "_calibrated": ", recalibrated", "_learned": ", of the learned score"}
_QUALITIES = {
    "auroc": "Ranks right above wrong (AUROC)",
    "ece": "Calibration error (ECE)",
    "brier": "Squared error (Brier score)",
}
METRICS = {
    "cra": "The selected agent is right (CRA)",
    "hrwp": "The selected agent is right when anyone is (HRWP)",
    "mcr": "The selected agent is wrong while another is right (MCR)",
    "pcca": "A right answer outbids a wrong one (PCCA)",
    "ctr": "The top confidence is shared (CTR)",
    "selected_invalid": "The selected agent has no answer",
    "selected_invalid_when_solvable": "The selected agent has no answer while another is right",
    **{f"router_{name}": label for name, label in ROUTERS.items()},
    **{f"gain_{name}": f"{label}: points over a random pick" for name, label in ROUTERS.items()},
    **{f"lead_{name}": f"{label}: points over the best model" for name, label in ROUTERS.items()},
    "ties_worst": "Ties go to a wrong answer",
    "ties_first": "Ties go to the first agent",
    "ties_last": "Ties go to the last agent",
    "ties_best": "Ties go to a right answer",
    "accuracy": "Right answers",
    "mean_confidence": "Mean confidence",
    "overconfidence": "Overconfidence, in points",
    **{name + end: label + of for name, label in _QUALITIES.items() for end, of in _SCORES.items()},
    "ece_within_models": "Calibration error, model by model",
    "brier_skill": "Gain over quoting the accuracy (Brier skill)",
    "divergence": "Changed answers",
    "divergence_upper": "Changed or unreadable answers",
    "helped": "Changes from wrong to right",
    "hurt": "Changes from right to wrong",
    "npcs": "Points gained by speaking (NPCS)",
    "npcs_conditional": "Points gained where the answer changed",
    **{f"class_{name}": f"{label}: share of changes" for name, label in ORIGINS.items()},
    **{f"matches_{name}": f"{label}: changes that fit" for name, label in ORIGINS.items()},
    **{f"npcs_{name}": f"{label}: points gained" for name, label in ORIGINS.items()},
    "origin_undecided": "Changes whose origin is unsettled",
    "valid_rate": "Polls with an answer",
    "stated_rate": "Polls with a confidence",
    "spoken_valid_rate": "Public messages with an answer",
}
