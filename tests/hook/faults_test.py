"""No fault in the hook ends or changes the training, and the script's own faults pass through."""

import json
import shutil
import sys
import textwrap
import unittest
from pathlib import Path

from hooked import HOOK, SUPPORT, HookTest

ONE_LINE = r"\Aautotune's hook failed \(.*{}.*\); --metric times a command without it\n\Z"
PRELUDE = """
import os, signal, sys

def train(steps=3):
    import torch

    weight = torch.ones(1, requires_grad=True)
    for _ in range(steps):
        weight.backward()
    print(weight.grad.item())
"""


class EveryCall(HookTest):
    def test_training_ends_with_the_same_weights_whichever_call_into_pytorch_raises(self):
        command = [sys.executable, str(Path(__file__).with_name("inject_faults.py"))]
        run = self.run_script("", command=command, python_path=[SUPPORT])
        self.assertEqual(run.status, 0, run.stderr)
        outcomes = [json.loads(line) for line in run.stdout.splitlines()]
        events = {events[0]["number"]: events[1:] for events in run.connections}
        plain = {outcome["loop"]: outcome for outcome in outcomes if not outcome["hooked"]}
        for outcome in outcomes:
            if outcome["hooked"]:
                with self.subTest(loop=outcome["loop"], site=outcome["site"]):
                    self.check(outcome, plain[outcome["loop"]], events[outcome["number"]])
        faulty = [outcome for outcome in outcomes if outcome["raised"]]
        # What the hook calls depends a little on the time, so a run may not reach its site again.
        self.assertGreater(len(faulty), 0.8 * sum(bool(outcome["site"]) for outcome in outcomes))
        lines = {outcome["site"].split()[0] for outcome in faulty}
        stopped = sum("autotune" in outcome["stderr"] for outcome in faulty)
        print(f"{len(lines)} lines raised in {len(faulty)} runs; {stopped} runs stopped observing")
        files = {line.split(":")[0] for line in lines}
        self.assertLessEqual({"clock.py", "facts.py", "gpus.py", "patches.py", "report.py"}, files)
        self.assertTrue(0 < stopped < len(faulty))

    def check(self, outcome, plain, events):
        self.assertIsNotNone(plain["weights"], plain["stderr"])
        self.assertEqual(outcome["weights"], plain["weights"], outcome["stderr"])
        names = [event["event"] for event in events]
        lines = [line for line in outcome["stderr"].splitlines() if "autotune" in line]
        if lines or "error" in names:
            self.assertTrue(outcome["raised"], lines)
            self.assertEqual(names.index("error"), len(names) - 1)
            self.assertEqual(lines, [events[-1]["message"]])
            self.assertRegex(lines[0] + "\n", ONE_LINE.format("InjectedError at .*: two lines"))
        else:
            self.assertEqual((names.count("step"), names[-1]), (2, "end"))


class OtherFaults(HookTest):
    def assert_trains_on(self, text, cause, **options):
        run = self.run_script(PRELUDE + textwrap.dedent(text), **options)
        self.assertEqual((run.status, run.stdout), (0, "3.0\n"), run.stderr)
        self.assertRegex(run.stderr, ONE_LINE.format(cause))
        return run

    def test_a_socket_that_is_missing(self):
        self.assert_trains_on("os.remove(os.environ['AUTOTUNE_SOCKET']); train()", "FileNotFound")

    def test_a_socket_that_is_closed_even_where_sigpipe_kills(self):
        script = """
            import socket, torch

            signal.signal(signal.SIGPIPE, signal.SIG_DFL)
            listener = socket.socket(socket.AF_UNIX)
            listener.bind("own")
            listener.listen()
            os.environ["AUTOTUNE_SOCKET"] = "own"
            torch.ones(1, requires_grad=True).backward()
            listener.accept()[0].close()
            train()
        """
        self.assert_trains_on(script, "BrokenPipeError")

    def test_a_pytorch_that_is_nothing_like_the_known_ones(self):
        self.write("torch/__init__.py", "")
        run = self.assert_trains_on("import torch; print(3.0)", "AttributeError")
        self.assertEqual([event["event"] for event in run.connections[0]], ["error"])

    def test_a_hook_that_cannot_start_still_runs_the_users_sitecustomize(self):
        shutil.copytree(HOOK, self.folder / "hook")
        self.write("hook/autotune_hook/observe/exits.py", "syntax of a newer Python")
        self.write("site/sitecustomize.py", "print('started')")
        run = self.run_script("print('ran')", python_path=["hook", "site"])
        self.assertEqual((run.status, run.stdout), (0, "started\nran\n"))
        self.assertRegex(run.stderr, r"\Aautotune's hook cannot start \(SyntaxError.*\n\Z")


class TheScriptsOwn(HookTest):
    def test_exceptions_pass_through_every_wrapper_and_observing_goes_on(self):
        run = self.run_cleanly("""
            import signal, torch

            error = OSError("the script's own")

            def fail(*arguments):
                raise error

            class Failing(torch.nn.Linear):
                forward = __getitem__ = __reduce_ex__ = fail

                def __len__(self):
                    return 1

            class Interrupted(torch.nn.Linear):
                def parameters(self):  # The hook calls this, and so the handler runs inside it.
                    signal.raise_signal(signal.SIGALRM)

            def failing_backward():
                loss = 2 * torch.ones(1, requires_grad=True)
                loss.register_hook(fail)
                loss.backward()

            signal.signal(signal.SIGALRM, fail)
            for call in (
                lambda: Failing(1, 1)(torch.ones(1)),
                lambda: list(torch.utils.data.DataLoader(Failing(1, 1))),
                lambda: torch.save(Failing(1, 1), "model.pt"),
                lambda: Interrupted(1, 1)(torch.ones(1)),
                failing_backward,
            ):
                try:
                    call()
                except OSError as caught:
                    print(caught is error)
            torch.ones(1, requires_grad=True).backward()
        """)
        self.assertEqual(run.stdout, "True\n" * 5)
        self.assertEqual((len(run.events("step")), run.events("error")), (1, []))


if __name__ == "__main__":
    unittest.main()
