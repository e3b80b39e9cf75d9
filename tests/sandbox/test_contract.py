"""What every back end promises."""

import contextlib
import os
import socket
import subprocess
import sys
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest

from routeaudit.sandbox.backends import Sandbox, SandboxError
from routeaudit.sandbox.backends.shell import MAX_OUTPUT
from routeaudit.sandbox.grading import grade
from routeaudit.sandbox.workspace import open_workspace

ODD_COMMANDS = ["cat", "echo 'unclosed", "kill $$", "echo a\0b", "#" * 200_000]


@pytest.fixture
def sandbox(any_sandboxes, challenge):
    with any_sandboxes.open(challenge) as sandbox:
        yield sandbox


@pytest.fixture
def nap():
    """A length of sleep that tells this test's processes from all others."""
    return f"60.{uuid.uuid4().int % 10**12}"


def sleepers(nap):
    return sum(p.info["cmdline"] == ["sleep", nap] for p in psutil.process_iter(["cmdline"]))


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def soon(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def test_output_and_exit_code(sandbox):
    done = sandbox.run("echo out; echo err >&2; printf 'caf\\xe9'; exit 7", 30)
    assert (done.output, done.returncode, done.timed_out) == ("out\nerr\ncaf\ufffd", 7, False)


def test_files_last_and_keep_their_bytes(sandbox):
    content = bytes(range(256)) * 1000
    sandbox.put("/tmp/a file", content)
    sandbox.put("/tmp/empty", b"")
    assert sandbox.run("cat '/tmp/a file' /tmp/empty", 30).raw == content


def test_each_sandbox_is_fresh(sandbox, any_sandboxes, challenge):
    sandbox.check("touch /tmp/left /testbed/left")
    with any_sandboxes.open(challenge) as other:
        assert other.check("find /tmp /testbed -name left") == ""


@pytest.mark.parametrize("command", ODD_COMMANDS, ids=lambda command: repr(command[:15]))
def test_an_odd_command_leaves_the_sandbox_usable(sandbox, command):
    assert not sandbox.run(command, 30).timed_out
    assert sandbox.run("echo next", 30).output == "next\n"


def test_a_flood_keeps_its_start_and_end(sandbox):
    done = sandbox.run("echo first; yes | head -c 5000000; echo last", 60)
    assert done.cut and len(done.raw) <= MAX_OUTPUT
    assert done.output.startswith("first\n") and done.output.endswith("last\n")


def test_a_time_out_ends_the_command_and_keeps_its_output(sandbox, nap):
    done = sandbox.run(f"echo started; sleep {nap} & sleep {nap}", 1)
    assert done.timed_out and done.output == "started\n"
    assert soon(lambda: not sleepers(nap))
    assert sandbox.run("echo next", 30).output == "next\n"


def test_a_daemon_neither_holds_up_nor_garbles_later_commands(sandbox):
    assert sandbox.run("setsid yes noise & sleep 0.1", 30).returncode == 0
    assert sandbox.run("sleep 0.1; echo clean", 30).output == "clean\n"


def test_no_network(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"exec 3<> /dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        assert subprocess.run(["bash", "-c", connect]).returncode == 0
        assert sandbox.run(connect, 30).returncode == 1


def test_no_variable_or_file_of_the_host(any_sandboxes, challenge, tmp_path, monkeypatch):
    key = f"planted-{uuid.uuid4()}"
    for name in ("OPENAI_API_KEY", "APPTAINERENV_KEY"):
        monkeypatch.setenv(name, key)
    (tmp_path / ".env").write_text(key)
    monkeypatch.chdir(tmp_path)
    with any_sandboxes.open(challenge) as sandbox:
        seen = sandbox.run(f"env; cat /proc/1/environ {tmp_path}/.env", 30).output
    assert "PATH=" in seen and key not in seen


def test_closing_ends_even_a_daemon(any_sandboxes, challenge, nap):
    with any_sandboxes.open(challenge) as sandbox:
        sandbox.run(f"setsid sleep {nap} & sleep 0.5", 30)
        assert soon(lambda: sleepers(nap) == 1)
    assert soon(lambda: not sleepers(nap))


def test_nothing_outlives_a_killed_owner(any_sandboxes, nap):
    owner = f"""
from pathlib import Path
from routeaudit.sandbox.backends import Sandboxes
from routeaudit.tables.toy import toys
sandboxes = Sandboxes({any_sandboxes.backend!r}, Path({str(any_sandboxes.pins)!r}))
with sandboxes.open(toys()[0].challenge) as sandbox:
    sandbox.run("setsid sleep {nap} & sleep {nap}", 60)
"""
    with subprocess.Popen([sys.executable, "-c", owner]) as process:
        assert soon(lambda: sleepers(nap) == 2)
        family = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    assert soon(lambda: not sleepers(nap) and not any(map(alive, family)))


def test_a_sandbox_outlives_the_thread_that_opened_it(any_sandboxes, challenge):
    with ExitStack() as stack:
        with ThreadPoolExecutor() as pool:
            sandbox = pool.submit(stack.enter_context, any_sandboxes.open(challenge)).result()
        assert sandbox.run("sleep 0.1; echo here", 30).output == "here\n"


def test_a_fix_goes_from_workspace_to_grade(any_sandboxes, challenge, toy):
    with open_workspace(any_sandboxes, challenge) as workspace:
        workspace.run(toy.right_fix, 30)
        diff = workspace.diff()
    assert grade(any_sandboxes, challenge, diff).status == "success"


def test_a_launcher_without_isolation_is_refused():
    sandbox = Sandbox([], {"PATH": os.environ["PATH"]})
    with pytest.raises(SandboxError, match="no process namespace"):
        sandbox.run("true", 30)
    sandbox.close()


def test_a_signal_from_outside_is_no_result_of_the_command(sandboxes, challenge, nap):
    def stop_all():
        assert soon(lambda: sleepers(nap) == 1)
        for process in [launcher := psutil.Process(sandbox._process.pid), *launcher.children(True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.terminate()

    with sandboxes.open(challenge) as sandbox, pytest.raises(SandboxError):
        threading.Thread(target=stop_all).start()
        sandbox.run(f"sleep {nap}", 20)
