"""The task table: what is known about a task before any model tries it."""

from routeaudit.tables.columns import Column

# A SWE-bench id, such as django__django-123, names its repository.
REPOSITORY_IN_ID = r"^(.+__.+)-\d+$"

TASK = Column(
    "task",
    "name",
    "task_id instance_id challenge_id problem_id question_id sample_id example_id item_id "
    "task_name instance challenge id",
    required=True,
    is_decisive=True,
)
GROUP = Column("group", "name", "repo repository project user user_id")
SEGMENT = Column("segment", "name")
TEXT = Column(
    "text", "text", "problem_statement prompt question description problem input", is_varied=True
)
TASKS = [
    TASK,
    TEXT,
    GROUP,
    SEGMENT,
    Column("difficulty", "name", "difficulty_stratum"),
    Column("judge_cost", "amount"),
]
