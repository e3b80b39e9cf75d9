"""All that the agent and the judge are told. Changing a word here makes their records stale."""

SUBMIT = "COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
OUTPUT_CHARACTERS = 10_000

SYSTEM = """\
You are a software engineer with a shell in a repository, at /testbed.
{% if tool_calls -%}
In every reply, reason briefly, then call the `bash` tool at least once.
{%- else -%}
In every reply, reason briefly, then give exactly one command, like this:

```bash
ls
```
{%- endif %}"""

TASK = f"""\
Resolve this issue by changing the repository's source code.

<issue>
{{{{ task }}}}
</issue>

- Find the code at fault, reproduce the problem, fix it, and check the fix and its edge cases.
- Hidden tests will judge the working tree as you leave it. Leave the existing tests alone, and \
keep scratch files in /tmp.
- Each command starts in a new shell in /testbed, with no network and no terminal.
- When you are done, run `echo {SUBMIT}` by itself. That ends your work."""

OBSERVATION = """\
{% if output.exception_info %}<exception>{{ output.exception_info }}</exception>
{% endif %}<returncode>{{ output.returncode }}</returncode>
<output>
{{ output.output }}</output>"""

FORMAT_ERROR = f"""\
{{% if finish_reason == "length" %}}Your reply was cut off at its length limit. {{% endif -%}}
Nothing was run: {{{{ error }}}}
Give a command in the way that the first message describes. To finish, run `echo {SUBMIT}`."""

FENCED_COMMAND = r"```(?:bash|sh)\s*\n(.*?)\n\s*```"
AGENT = [SYSTEM, TASK, OBSERVATION, FORMAT_ERROR, FENCED_COMMAND, OUTPUT_CHARACTERS]

JUDGE = """\
Rate how hard the user's issue would be for a capable engineer who is new to the repository:
1 is a one-line change that the issue points to, 3 takes some searching and care, and 5 needs deep
changes across the code. Don't solve it. End your reply with `Difficulty: N`, with N from 1 to 5."""
