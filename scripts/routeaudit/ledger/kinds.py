"""The kinds of record, each of which has a folder in the ledger."""

RUN, TRANSCRIPT, GRADE, DIFFICULTY = "run", "transcript", "grade", "difficulty"
DELIBERATION, VERDICT = "deliberation", "verdict"
REPLY, JUDGEMENT, CHECK = "reply", "judgement", "check"
LANE_BILL = "lane_bill"

# Those that state what they cost.
PAID = (RUN, DIFFICULTY, DELIBERATION, VERDICT, REPLY, JUDGEMENT)
