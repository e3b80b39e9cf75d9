"""The detectors' results as a flat table."""

import polars as pl

from routeaudit.results.escalation import DetectorResult


def detector_table(rows: list[DetectorResult]) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "detector": [row.detector for row in rows],
            "runs": [row.runs for row in rows],
            "failures": [row.failures for row in rows],
            "auroc": [row.auroc.value for row in rows],
            "auroc_low": [row.auroc.low for row in rows],
            "auroc_high": [row.auroc.high for row in rows],
            "recall": [row.recall.value for row in rows],
            "false_alarm_rate": [row.false_alarm_rate.value for row in rows],
            "spend_saved": [row.spend_saved.value for row in rows],
            "status": [row.status for row in rows],
            "recall_low": [row.recall.low for row in rows],
            "recall_high": [row.recall.high for row in rows],
            "spend_saved_low": [row.spend_saved.low for row in rows],
            "spend_saved_high": [row.spend_saved.high for row in rows],
            "auprc": [row.auprc.value for row in rows],
            "warning_steps": [row.warning_steps.value for row in rows],
            "p_value": [row.null.p_value if row.null else None for row in rows],
        }
    )
