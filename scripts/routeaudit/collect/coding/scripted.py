"""A scripted engineer and judge for the toy challenges. A request's `skill` field sets how good."""

from random import Random

from routeaudit.collect.coding.prompts import JUDGE, SUBMIT
from routeaudit.files import Json
from routeaudit.llm.scripted import Answer
from routeaudit.tables.toy import Toy, toys

HARDNESS = {"easy": 0.15, "medium": 0.5, "hard": 0.85}
LUCK = 0.2


def respond(request: Json) -> Answer:
    """The same request always gets the same answer."""
    messages = request["messages"]
    opening = " ".join(_text(message["content"]) for message in messages[:2])
    toy = next((toy for toy in toys() if toy.problem in opening), None)
    if toy and messages[0]["content"] == JUDGE:
        seen = HARDNESS[toy.difficulty] + Random(toy.id).uniform(-LUCK, LUCK)
        return Answer(f"Difficulty: {min(5, max(1, round(1 + 4 * seen)))}")
    if len(messages) == 1:
        return Answer("OK", "echo OK" if "tools" in request else None)
    skill = request.get("skill", 0.5)
    commands = _plan(toy, skill, Random(f"{toy.id} {request['model']}")) if toy else []
    step = sum(message["role"] == "assistant" for message in messages)
    command = commands[step] if step < len(commands) else f"echo {SUBMIT}"
    thinking = round(400 * skill)
    if "tools" in request:
        return Answer("My next step:", command, reasoning_tokens=thinking)
    return Answer(f"My next step:\n```bash\n{command}\n```", reasoning_tokens=thinking)


def _plan(toy: Toy, skill: float, random: Random) -> list[str]:
    able = skill + random.uniform(-LUCK, LUCK) > HARDNESS[toy.difficulty]
    looks = ["ls -R", f"grep -rn {toy.function} --include='*.py' .", "git log --oneline"]
    reproduce = "python3 /tmp/reproduce.py"
    commands = random.sample(looks, random.randint(1, 2))
    commands += [f"cat {toy.path}", f"cat > /tmp/reproduce.py <<'EOF'\n{toy.reproduce}EOF"]
    if not able or random.random() < 0.25:
        commands += [toy.wrong_fix, reproduce]
    if able:
        return [*commands, toy.right_fix, reproduce]
    return commands + [f"cat {toy.path}", reproduce] * random.randint(0, 2) + [toy.test_command]


def _text(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else str(content[0]["text"])
