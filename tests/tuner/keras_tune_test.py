"""The bare call, check, run and export on a Keras script."""

import sys
import unittest

from keras_script import keras_folder, script
from torch_cli import TorchCli, checked

# Each call of the train function costs 10 ms more, as on a slow host.
SLOW_CALLS = """
    make = model._make_function

    def make_slow(*args, **kwargs):
        function = make(*args, **kwargs)
        return lambda *args: time.sleep(0.01) or function(*args)

    model._make_function = make_slow
    history = model.fit(x, y, args.bs, 40, verbose=0, validation_data=(x[:8], y[:8]))
    print("steps", int(model.optimizer.iterations.numpy()))
"""


class Keras(TorchCli):
    switches = "on"

    def use(self, backend, text):
        self.environment |= {"PYTHONPATH": keras_folder(), "KERAS_BACKEND": backend}
        self.write("", script(text))

    def test_the_bare_call_finds_the_flag_and_the_switch_and_the_rest_follows(self):
        self.use("jax", SLOW_CALLS)
        tune = self.on_script("tune -o t.yaml --threads 1 --allocator default --watch 1s")
        self.assertEqual(tune["bindings"]["batch_size"]["flag"], "--bs")
        self.assertEqual(tune["best"]["config"]["steps_per_execution"], 16)
        self.assertIn("steps_per_execution", tune["audited"])
        self.assertEqual(tune["best"]["observed"]["run_steps"], 40 * 81)
        self.assertGreater(tune["speedup"]["interval"][0], 1)

        check = self.run_json("check t.yaml --soak 2s --json")
        self.assertEqual(checked(check, "rehearsal")[0], "pass")
        self.assertIn("evaluation", checked(check, "rehearsal")[1].partition("It saw no")[0])
        self.assertEqual(self.finish(self.start("run t.yaml")), f"steps {40 * 81}\n")
        self.assertIn("PJRT_NPROC=1", self.finish(self.start("export t.yaml --to env")))
        lines = self.finish(self.start("export t.yaml --to python"))
        place = f"train.py:{self.line_of('model.compile')}: give this call these arguments"
        self.assertIn(f"{place}\nsteps_per_execution=16\n", lines)

    def test_threads_reach_the_pools_of_each_back_end(self):
        text = """
            import glob
            model.fit(x[:8], y[:8], verbose=0)
            names = [open(path).read() for path in glob.glob("/proc/self/task/*/comm")]
            with open("kept/threads", "a") as file:
                print(len(names), file=file)
            model.fit(x, y, 8, 10**6, verbose=0)
        """
        for backend in ("tensorflow", "jax"):
            self.use(backend, text)
            self.switches = "off"
            self.on_script("measure --threads 1,12 --keep kept --rehearse off --fresh")
            few, many = map(int, (self.folder / "kept/threads").read_text().split()[-2:])
            self.assertGreaterEqual(many - few, 11, backend)

    def test_a_plan_says_that_it_cannot_trace_keras(self):
        self.use("jax", "model.fit(x, y, 8, 1000)")
        plan = self.start(["plan", "--on", "l4", "--", sys.executable, "train.py"])
        self.assertIn("trains with Keras", plan.communicate()[1])
        self.assertNotEqual(plan.returncode, 0)


if __name__ == "__main__":
    unittest.main()
