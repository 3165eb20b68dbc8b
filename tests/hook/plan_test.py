"""What the hook reads from a script's loops. No hook is installed here."""

import argparse
import random
import runpy
import sys
import tempfile
import textwrap
import unittest
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

from hooked import HOOK

sys.path.append(str(HOOK))

from autotune_hook.plan.planner import Planner  # noqa: E402


class Script:
    """Stands in for the optimizer's step, at whose end the hook reads the loops."""

    def __init__(self, text, micro_steps=1, loader_batches=None, on_step=None, **names):
        self.planner, self.steps, self.facts = Planner(), 0, {}
        self._lengths, self._on_step = (micro_steps, loader_batches), on_step
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "train.py").write_text(textwrap.dedent(text))
            runpy.run_path(f"{folder}/train.py", {"step": self._step, **names})

    def _step(self):
        self.steps += 1
        if not self.planner.is_read:
            self.facts.update(self.planner.after_step(*self._lengths))
        if self._on_step:
            self._on_step(self)


def outside_of_loops(function):
    """The test's own loops would be taken for the script's, so the script runs in a thread."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


LOOPS = (
    "for epoch in range(1, args.epochs + 1):\n for batch in data:\n  step()",
    "for _ in range(args.epochs):\n for i, batch in enumerate(data):\n  step()",
    "for _ in range(args.epochs):\n for i in range(0, len(data) * 5 - 1, 5):\n  step()",
    "for i, batch in zip(range(args.steps), data * args.epochs):\n step()",
    "def train(n):\n for batch in data:\n  step()\nfor epoch in range(args.epochs):\n train(epoch)",
    "done = 0\nwhile done < args.steps:\n step()\n done += 1",
    "done = 0\nwhile True:\n step()\n done += 1\n if done >= args.steps:\n  break",
    "for e in range(args.epochs):\n for i, _ in enumerate(data):\n  if i == 3:\n   break\n  step()",
    "for e in range(args.epochs):\n for phase in ('train', 'val'):\n  for batch in data:\n"
    "   if phase == 'train':\n    step()",
)


class Length(unittest.TestCase):
    def test_it_is_the_number_of_steps_that_the_script_then_takes(self):
        generator = random.Random(1)
        for text in LOOPS * 5:
            args = SimpleNamespace(epochs=generator.randint(1, 9), steps=generator.randint(3, 50))
            data = [object() for _ in range(generator.randint(4, 30))]
            script = outside_of_loops(lambda: Script(text, args=args, data=data))  # noqa: B023
            self.assertEqual(script.facts.get("run_steps"), script.steps, text)

    def test_a_loop_over_optimizers_is_within_the_step(self):
        optimizers = [type("Optimizer", (), {"zero_grad": None})() for _ in range(3)]
        for loop in ("for each in optimizers", "for _, each in zip(data, optimizers)"):
            text = f"""
                for epoch in range(5):
                    for batch in data:
                        {loop}:
                            if each is optimizers[0]:
                                step()
                """
            data = [object() for _ in range(20)]
            script = outside_of_loops(lambda: Script(text, data=data, optimizers=optimizers))  # noqa: B023
            self.assertEqual((script.facts["run_steps"], script.facts["epoch_steps"]), (100, 20))

    def test_accumulation_takes_several_turns_of_the_loop_for_a_step(self):
        script = Script(
            """
            for epoch in range(3):
                for index, batch in enumerate(range(40)):
                    if (index + 1) % 4 == 0:
                        step()
            """
        )
        self.assertEqual((script.facts["run_steps"], script.facts["epoch_steps"]), (30, 10))
        self.assertEqual(script.planner.plan.schedules, [])

    def test_nothing_is_called_to_learn_it_and_the_loaders_length_stands_in(self):
        calls = []
        text = "for epoch in range(2):\n for batch in make():\n  step()"
        script = Script(text, loader_batches=5, make=lambda: calls.append(1) or [object()] * 5)
        self.assertEqual((script.facts["run_steps"], len(calls)), (10, 2))

    def test_a_way_out_that_cannot_be_foreseen_makes_it_an_upper_limit(self):
        text = "for i in range(50):\n step()\n if stops(i):\n  break"
        facts = Script(text, stops=lambda i: i > 5).facts
        self.assertEqual((facts["run_steps"], facts["run_may_end_early"]), (50, 1))
        endless = Script(
            text.replace("for i in range(50)", "i = 0\nwhile (i := i + 1)"), stops=(4).__lt__
        )
        self.assertNotIn("run_steps", endless.facts)
        dry_run = Script(text.replace("stops(i)", "args.dry"), args=argparse.Namespace(dry=False))
        self.assertNotIn("run_may_end_early", dry_run.facts)


@unittest.skipIf(sys.version_info < (3, 10), "a jump needs Python 3.10")
class Leaving(unittest.TestCase):
    def test_an_epoch_without_a_loader_is_ended_and_the_next_is_whole(self):
        for text in (
            "for e in range(2):\n for i in range(0, 500, 5):\n  step()\n ends.append(i // 5)",
            "def train():\n for i in range(100):\n  step()\n return i\n"
            "for e in range(2):\n ends.append(train())",
            "def train():\n global i\n for i, _ in enumerate(range(0, 500, 5)):\n  step()\n"
            "for e in range(2):\n train()\n ends.append(i)",
        ):
            names = {"ends": [], "on_step": lambda s: s.steps == 7 and s.planner.end_epoch(7)}
            outside_of_loops(lambda: Script(text, **names))  # noqa: B023
            self.assertEqual(names["ends"], [6, 99], text)


class Schedules(unittest.TestCase):
    def test_an_interval_is_brought_forward_for_one_step_wherever_it_is_kept(self):
        for interval in ("args.every", "settings['every']", "GLOBAL", "local"):
            undos, evaluated = [], []

            def on_step(script, undos=undos):
                while undos:
                    undos.pop()()
                if script.steps == 5:
                    undos += [each.bring_forward() for each in script.planner.schedules_now()]

            text = f"""
                GLOBAL, settings = 100, dict(every=100)
                def train(local):
                    for i in range(1, 201):
                        step()
                        if i % {interval} == 0:
                            evaluated.append(i)
                train(100)
                """
            names = {"args": SimpleNamespace(every=100), "evaluated": evaluated}
            outside_of_loops(lambda: Script(text, on_step=on_step, **names))  # noqa: B023
            self.assertEqual(evaluated, [5, 100, 200], interval)

    def test_a_counter_that_stands_still_counts_epochs(self):
        text = "for e in range(9):\n for i in range(4):\n  step()\n if (e + 1) % 3 == 0:\n  pass"
        (schedule,) = Script(text).planner.plan.schedules
        self.assertEqual((schedule.period, schedule.is_in_epochs), (3, True))

    def test_to_read_a_functions_variables_keeps_none_of_them_alive(self):
        text = """
            class Tensor: ...
            def train():
                for i in range(4):
                    output = Tensor()
                    known = ref(output)
                    step()
                    del output
                    assert known() is None, i
                    if i % every == 0:
                        pass
            train()
            """
        self.assertEqual(Script(text, ref=weakref.ref, every=3).steps, 4)


if __name__ == "__main__":
    unittest.main()
