"""The `end` event tells autotune how each training process ended."""

import signal
import sys
import textwrap
import unittest

from hooked import HookTest

# Without an optimizer each backward pass is a step, and PyTorch starts much sooner.
PRELUDE = """
import multiprocessing, os, signal, sys, threading

def train(steps=3):
    import torch

    for _ in range(steps):
        torch.ones(1, requires_grad=True).backward()
"""


def end_event(rank=0, **fields):
    return {"version": 2, "event": "end", "rank": rank, **fields}


class EndTest(HookTest):
    def train(self, text, **options):
        return self.run_script(PRELUDE + textwrap.dedent(text), **options)

    def assert_ends(self, text, status, end, **options):
        """Checks that one process promises an `end`, takes three steps and then sends it."""
        run = self.train(text, **options)
        self.assertEqual(run.status, status, run.stderr)
        (events,) = run.connections
        names = [event["event"] for event in events if event["event"] != "facts"]
        self.assertEqual(names, ["ready", "step", "step", "step", "end"])
        self.assertIs(events[0]["reports_end"], True)
        self.assertEqual(events[-1], end)
        return run

    def assert_succeeds(self, text, **options):
        return self.assert_ends(text, 0, end_event(failed=False), **options)

    def assert_fails(self, text, status, **options):
        return self.assert_ends(text, status, end_event(failed=True), **options)


class OneProcess(EndTest):
    def test_a_script_or_module_that_runs_to_its_end_succeeds(self):
        self.assert_succeeds("train()")
        self.assert_succeeds("train()", command=[sys.executable, "-m", "train"])

    def test_an_uncaught_exception_fails_and_is_printed_without_the_hook(self):
        run = self.assert_fails("train(); raise ValueError('the cause')", 1)
        self.assertTrue(run.stderr.endswith("ValueError: the cause\n"), run.stderr)
        self.assertNotIn("autotune_hook", run.stderr)

    def test_a_crash_behind_tee_fails_although_the_shell_exits_with_zero(self):
        shell = ["sh", "-c", '"$0" train.py | tee log', sys.executable]
        self.assert_fails("train(); 1 / 0", 0, command=shell)

    def test_sys_exit_fails_with_a_status_or_a_message(self):
        self.assert_fails("sys.exit(train() or 3)", 3)  # It is looked up before torch is imported.
        run = self.assert_fails("train(); sys.exit('no data')", 1)
        self.assertTrue(run.stderr.endswith("no data\n"), run.stderr)

    def test_sys_exit_succeeds_with_zero_or_nothing(self):
        self.assert_succeeds("train(); sys.exit(0)")
        self.assert_succeeds("train(); sys.exit()")

    def test_the_builtins_exit_and_quit_count_as_sys_exit(self):
        self.assert_fails("train(); exit(1)", 1)
        self.assert_succeeds("train(); quit()")

    def test_os_exit_reports_its_status(self):
        self.assert_succeeds("train(); os._exit(0)")
        self.assert_fails("train(); os._exit(4)", 4)

    def test_an_exit_that_the_script_catches_is_no_failure(self):
        self.assert_succeeds("""
            train(1)
            try:
                sys.exit(1)
            except SystemExit as error:
                kept = error
            train(2)
        """)

    def test_a_bare_system_exit_is_not_taken_for_success_or_for_a_caught_exit(self):
        script = """
            train()
            try:
                sys.exit(0)
            except SystemExit:
                pass
            raise SystemExit(2)
        """
        self.assert_ends(script, 2, end_event())

    def test_an_exit_in_another_thread_is_not_the_exit_of_the_process(self):
        script = """
            train()
            thread = threading.Thread(target=sys.exit)
            try:
                sys.exit(1)
            finally:
                thread.start()
                thread.join()
        """
        self.assert_fails(script, 1)

    def test_an_exec_ends_with_no_outcome_and_one_that_fails_is_no_end(self):
        script = """
            train(1)
            try:
                os.execvp("no-such-program", ["no-such-program"])
            except FileNotFoundError:
                train(2)
            os.execvp("true", ["true"])
        """
        self.assert_ends(script, 0, end_event())

    def test_a_killed_process_leaves_its_promise_unkept(self):
        run = self.train("train(); os.kill(os.getpid(), signal.SIGKILL)")
        self.assertEqual(run.status, -signal.SIGKILL)
        (events,) = run.connections
        self.assertIs(events[0]["reports_end"], True)
        self.assertEqual(events[-1]["event"], "step")

    def test_steps_that_the_gpu_has_not_finished_are_sent_before_the_end(self):
        self.assert_succeeds("""
            import torch
            from autotune_hook.observe.clock import Timestamp

            Timestamp.is_reached = lambda self: False
            train()
        """)

    def test_the_exit_functions_behave_as_they_do_without_the_hook(self):
        script = """
            import os, pickle, sys

            class Holder:
                leave = sys.exit

            for function in (sys.exit, os._exit, os.execv):
                print(function, function.__name__, pickle.loads(pickle.dumps(function)) is function)
            print(exit)
            try:
                Holder().leave((1, 2))
            except SystemExit as error:
                print(type(error), error.args, vars(error))
            try:
                os._exit("no number")
            except TypeError as error:
                print(error)
            exit(code="the message")
        """
        plain = self.run_script(script, python_path=[])
        self.assertEqual(plain.stderr, "the message\n")
        self.assertEqual(self.run_script(script), plain)


class SeveralProcesses(EndTest):
    def assert_only_rank_one_fails(self, start_method):
        run = self.train(f"""
            import torch

            def rank(index):
                store = torch.distributed.FileStore("store", 2)
                torch.distributed.init_process_group("gloo", store=store, rank=index, world_size=2)
                train()
                torch.distributed.barrier()
                torch.distributed.destroy_process_group()
                assert index == 0

            if __name__ == "__main__":
                context = multiprocessing.get_context("{start_method}")
                ranks = [context.Process(target=rank, args=(index,)) for index in range(2)]
                for process in ranks:
                    process.start()
                for process in ranks:
                    process.join()
        """)
        ranks = sorted(run.connections, key=lambda events: events[0]["rank"])
        self.assertEqual([events[0]["reports_end"] for events in ranks], [True, True], run.stderr)
        self.assertEqual(
            [events[-1] for events in ranks],
            [end_event(rank=0, failed=False), end_event(rank=1, failed=True)],
        )

    def test_each_spawned_rank_reports_its_own_end(self):
        self.assert_only_rank_one_fails("spawn")

    def test_each_forked_rank_reports_its_own_end(self):
        self.assert_only_rank_one_fails("fork")

    def test_a_child_forked_during_training_sends_no_end(self):
        self.assert_succeeds("""
            train(1)
            for leave in (os._exit, sys.exit):
                if os.fork() == 0:
                    leave(1)
                os.wait()
            train(2)
        """)

    def test_the_worker_of_a_pool_promises_no_end(self):
        run = self.train("""
            with multiprocessing.get_context("fork").Pool(1) as pool:
                pool.apply(train)
        """)
        (events,) = run.connections
        self.assertEqual(events[0], {"version": 2, "event": "ready", "rank": 0, "ranks": 1})


if __name__ == "__main__":
    unittest.main()
