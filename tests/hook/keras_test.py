"""The hook sees Keras's fit on each back end, and its switches leave the training as it is."""

import json
import re
import unittest

from hooked import HOOK, HookTest
from keras_script import BACKENDS, keras_folder, script


class KerasTest(HookTest):
    def fit(self, text, backend="jax", probe=None, switches=None, **variables):
        run = self.run_script(
            script(text),
            python_path=(HOOK, keras_folder()),
            KERAS_BACKEND=backend,
            AUTOTUNE_PROBE=json.dumps(probe or {}),
            AUTOTUNE_SWITCHES=switches and json.dumps(switches),
            **variables,
        )
        self.assertEqual(run.status, 0, run.stderr[-2000:])
        self.assertEqual(re.findall("autotune.s hook.*", run.stderr), [])
        return run


def kinds_of_pauses(step):
    return [pause["kind"] for pause in step.get("pauses", ())]


class Steps(KerasTest):
    def test_each_back_end_gives_its_samples_epochs_and_pauses(self):
        text = """
            saving = keras.callbacks.ModelCheckpoint("model.keras")
            model.fit(x[:85], y[:85], 8, 3, verbose=0, validation_split=0.2, callbacks=saving)
            print("torch" in sys.modules)
        """
        for backend in BACKENDS:
            run = self.fit(text, backend)
            self.assertEqual(run.stdout, f"{backend == 'torch'}\n")
            steps, facts = run.events("step"), run.facts()
            self.assertEqual([step["samples"] for step in steps], 3 * [*8 * [8], 4], backend)
            self.assertEqual([step["epoch"] for step in steps[::9]], [0, 1, 2])
            paused = {step["index"]: kinds_of_pauses(step) for step in steps if "pauses" in step}
            self.assertEqual(paused, dict.fromkeys((9, 18), ["evaluation", "checkpoint"]))
            self.assertTrue(all(step["loss_finite"] for step in steps[1:]))
            self.assertEqual((facts["epoch_steps"], facts["run_steps"]), (9, 27))
            self.assertEqual((facts["dataset_size"], facts["parameter_bytes"]), (68, 49 * 4))
            self.assertTrue(facts["keras"].endswith(backend))
            self.assertEqual([len(run.events(name)) for name in ("ready", "end")], [1, 1])

    def test_every_kind_of_data_is_counted(self):
        run = self.fit(
            """
            import tensorflow as tf
            pairs = tf.data.Dataset.from_tensor_slices((x[:12], y[:12]))
            halves = [tf.data.Dataset.from_tensor_slices(each[:12]).batch(4) for each in (x, y)]
            model.fit(pairs.batch(6).map(lambda *pair: pair).prefetch(1), verbose=0)
            model.fit(tf.data.Dataset.zip(*halves), verbose=0)
            model.fit(Batches(2), verbose=0)
            model.fit(((x[:3], y[:3]) for _ in range(99)), steps_per_epoch=2, verbose=0)
            model.fit(x[:40], y[:40], verbose=0)
            """,
            "tensorflow",
        )
        samples = [step["samples"] for step in run.events("step")]
        self.assertEqual(samples, [6, 6, 4, 4, 4, 8, 8, 3, 3, 32, 8])

    def test_a_wait_for_input_is_told_from_the_rest(self):
        for backend in BACKENDS:
            steps = self.fit("model.fit(Batches(30, 0.03), verbose=0)", backend).events("step")[10:]
            waited = sum(step["input_seconds"] for step in steps)
            self.assertGreater(waited, sum(step["step_seconds"] for step in steps) / 4, backend)

    def test_a_script_that_fits_again_is_given_no_length_and_its_nan_is_seen(self):
        run = self.fit("""
            for targets in (y, y * numpy.nan):
                model.fit(x, targets, 64, verbose=0)
        """)
        self.assertEqual(run.facts()["epoch_steps"], 11)
        self.assertNotIn("run_steps", run.facts())
        finite = [step["loss_finite"] for step in run.events("step")[1:]]
        self.assertEqual(finite, 11 * [True] + 10 * [False])  # A loss is read a step later.


class Rehearsal(KerasTest):
    def answer(self, event):
        return {"message": "rehearse"} if event.get("index") == 5 else None

    def test_it_ends_the_epoch_and_a_long_validation_and_the_training_goes_on(self):
        text = """
            class Stop(keras.callbacks.Callback):
                def on_epoch_begin(self, epoch, logs):
                    self.epoch = epoch
                def on_train_batch_begin(self, batch, logs):
                    if self.epoch and batch == 4:
                        self.model.stop_training = True
            model.fit(Batches(10**6, 0.01), epochs=9, validation_data=Batches(1000, 0.02),
                      validation_freq=3, verbose=0, callbacks=[Stop()])
        """
        for backend in BACKENDS:
            run = self.fit(text, backend, {"rehearses": True, "evaluation_seconds": 0.2})
            (step,) = (step for step in run.events("step") if step.get("rehearsed"))
            (pause,) = step["pauses"]
            self.assertEqual((step["epoch"], pause["every_epochs"]), (1, 3), backend)
            self.assertGreater(pause["skipped_seconds"], 10)
            self.assertEqual(run.facts()["rehearsal"], "done")


class Switches(KerasTest):
    ON = {"steps_per_execution": 16, "jit_compile": "on"}

    def test_the_real_run_has_the_same_steps_predictions_and_saved_settings(self):
        text = """
            class Look(keras.callbacks.Callback):
                def on_epoch_end(self, epoch, logs):
                    model = self.model
                    rows = len(model.predict(Batches(20), steps=3, verbose=0))
                    print(model.steps_per_execution, bool(model.jit_compile), rows)
            model.fit(x, y, 8, verbose=0, validation_split=0.1, callbacks=[Look()])
            model.fit(Batches(99), steps_per_epoch=12, verbose=0, callbacks=[Look()])
            model.train_on_batch(x[:8], y[:8])
            model.save("model.keras")
            loaded = keras.saving.load_model("model.keras")
            print(loaded.steps_per_execution, int(loaded.optimizer.iterations.numpy()))
        """
        for backend in ("tensorflow", "jax"):
            run = self.fit(text, backend, switches=self.ON, AUTOTUNE_SOCKET=None)
            self.assertEqual(run.stdout.splitlines(), ["16 True 24", "4 True 24", "1 86"], backend)

    def test_a_callback_for_each_batch_keeps_one_step_to_a_call(self):
        text = """
            count = keras.callbacks.LambdaCallback(on_batch_end=lambda *_, **__: print(end="."))
            model.fit(x[:400], y[:400], 8, verbose=0, callbacks=[count])
        """
        run = self.fit(text, switches=self.ON, AUTOTUNE_FLAGS="bs")
        self.assertEqual(run.stdout, 50 * ".")
        (survey,) = run.events("script")
        self.assertEqual((survey["switches"], survey["flags"][0]["name"]), ([], "bs"))

    def test_an_audit_tells_the_switches_from_another_training(self):
        def change(switches=None, more=""):
            text = f"{more}\nmodel.fit(x, y, 8, verbose=0)"
            run = self.fit(text, "tensorflow", {"audit": "exact"}, switches)
            self.assertEqual(sum(step["samples"] for step in run.events("step")), 644)
            return run.events("audit")[0]["updates"][0]["change"]

        today = change()

        def distance(other):
            return max(abs(a - b) for a, b in zip(today, other)) / max(map(abs, today))

        self.assertLess(distance(change(self.ON)), 1e-3)
        self.assertGreater(distance(change(more="model.optimizer.learning_rate = 0.0011")), 0.05)


if __name__ == "__main__":
    unittest.main()
