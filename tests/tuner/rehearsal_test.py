"""`check` on real scripts that go wrong only after an hour."""

import unittest

from torch_cli import TorchCli, checked

CHECK = "check --soak 1s"
LONG_EPOCHS = """
for epoch in range(3):
    for batch in loader_of(720_000):
        train(batch)
    {}
"""
FRAMEWORK = """
import time, torch

class Net(torch.nn.Linear):
    def forward(self, inputs, labels=None):
        time.sleep(0.02)
        return {"loss": super().forward(inputs).square().mean()}

def examples(count):
    return [{"inputs": torch.ones(4), "labels": torch.ones(1)}] * count
"""


class Crashes(TorchCli):
    def test_one_in_evaluation_fails_with_its_traceback(self):
        self.write(LONG_EPOCHS.format("evaluate([torch.rand(4, 5)])"))
        status, message = checked(self.on_script(CHECK, status=1), "rehearsal")
        self.assertEqual(status, "fail")
        self.assertRegex(message, "(?s)in or after evaluation.*shapes cannot be multiplied")
        self.assertIn(f'train.py", line {self.line_of("super().forward")}', message)

    def test_one_that_any_short_evaluation_would_cause_is_none(self):
        for samples, wanted in ((1400, "1400"), (8000, "len(validation.dataset)")):
            self.write(f"""
                validation = loader_of({samples})
                for epoch in range(9):
                    for batch in loader_of(4000):
                        train(batch)
                    if len(evaluate(validation)) != {wanted}:
                        torch.distributed.get_rank()  # It is meant to warn once, and has no group.
            """)
            self.assertTrue(self.on_script("check --soak 1s")["passed"])

    def test_one_in_a_rare_save_after_a_long_evaluation_fails_too(self):
        save = "if (epoch + 1) % args.every == 0: torch.save(lambda: 0, 'last.pt')"
        self.write(LONG_EPOCHS.format(f"evaluate(loader_of(400_000))\n    {save}"))
        status, message = checked(self.on_script(CHECK, "--every 3", status=1), "rehearsal")
        self.assertEqual(status, "fail")
        self.assertRegex(message, "(?s)saving a checkpoint.*pickle")

    def test_one_after_an_epoch_that_no_loader_feeds_fails_too(self):
        text = LONG_EPOCHS.replace("loader_of(720_000)", "map(torch.rand, [(4, 4)] * 180_000)")
        self.write(text.format("torch.save(0, 'missing/last.pt')"))
        message = checked(self.on_script(CHECK, status=1), "rehearsal")[1]
        self.assertRegex(message, "(?s)torch.save.0, 'missing/last.pt'.*does not exist")

    def test_one_that_only_the_shortened_evaluation_causes_is_no_failure(self):
        self.write(LONG_EPOCHS.format("evaluate(loader_of(1400)) - torch.zeros(1400, 1)"))
        document = self.on_script(CHECK)
        self.assertEqual(checked(document, "rehearsal")[0], "pass")
        self.assertNotIn("evaluation_cut", document["soak"]["observed"])

    def test_a_script_that_does_not_expect_its_epoch_to_end_is_not_cut(self):
        self.write("batches = iter(loader_of(720_000))\nwhile True:\n    train(next(batches))")
        self.assertEqual(checked(self.on_script(CHECK), "rehearsal")[0], "pass")

    def test_without_the_sandbox_no_checkpoint_is_provoked(self):
        self.write(LONG_EPOCHS.format("torch.save(0, 'last.pt')"))
        document = self.on_script(f"{CHECK} --allow-writes")
        self.assertEqual(checked(document, "rehearsal")[0], "skipped")
        self.assertFalse((self.folder / "last.pt").exists())

    def test_measure_goes_on_without_the_rehearsal_and_tells_of_the_crash(self):
        self.write(LONG_EPOCHS.format("raise KeyError('accuracy')"))
        (probe,) = self.on_script("measure")["probes"]
        self.assertIn("KeyError: 'accuracy'", probe["observed"]["rehearsal_error"])


class Memory(TorchCli):
    def test_running_out_in_evaluation_names_it_and_its_batch(self):
        self.write("""
            def activations(module, given, output):
                torch.ones(len(output), 2**20).sum()

            model.register_forward_hook(activations)
            for step in range(1, 100_000):
                train(torch.rand(1, 4))
                if step % args.every == 0:
                    evaluate(loader_of(600, 300))
        """)
        document = self.on_script(f"{CHECK} --memory-limit 1GiB", status=1)
        self.assertIn(
            "evaluation that needs it, with its batch of 300", checked(document, "memory")[1]
        )

    def test_the_batch_with_the_longest_sample_is_trained_on(self):
        self.write("""
            class Clips(Dataset):
                def __len__(self): return 20_000
                def __getitem__(self, index): return torch.ones(3000 if index == 12_345 else 9, 4)

            pad = torch.nn.utils.rnn.pad_sequence
            seeded = torch.Generator().manual_seed(0)  # The soak ends long before the long clip.
            for batch in DataLoader(Clips(), args.bs, True, collate_fn=pad, generator=seeded):
                activations = torch.ones(*batch.shape[:2], 2000)
                train(batch)
        """)
        line = f"{CHECK} --memory-limit 1GiB"
        self.assertIn("largest sample", checked(self.on_script(line, "--bs 48", 1), "memory")[1])
        self.assertIn("includes the largest batch", checked(self.on_script(line), "memory")[1])

    def test_a_worker_that_copies_what_it_reads_is_named_and_is_no_endless_leak(self):
        self.write("""
            rows = [str(index).zfill(1000) for index in range(200_000)]
            loader = DataLoader(rows, 32, True, num_workers=1, collate_fn=lambda _: torch.rand(4))
            while True:
                for batch in loader:
                    train(batch)
        """)
        document = self.on_script("check --soak 10s --memory-limit 2GiB --rehearse off")
        self.assertRegex(checked(document, "memory")[1], "each loader worker .* ends at")


class Frameworks(TorchCli):
    def assert_rehearsed(self, steps):
        document = self.on_script(CHECK)
        self.assertEqual(
            checked(document, "rehearsal"),
            ("pass", "Ran well: evaluation, checkpoint, second epoch."),
        )
        self.assertEqual(document["soak"]["observed"]["run_steps"], steps)
        self.assert_about(document["soak"]["evaluation_seconds"] * steps, 6 * 0.02 * 500)

    def test_transformers_trainer_evaluates_and_saves_by_steps(self):
        text = """
            import transformers
            arguments = transformers.TrainingArguments(
                "out", num_train_epochs=3, per_device_train_batch_size=4, report_to=[],
                gradient_accumulation_steps=2, eval_strategy="steps", eval_steps=2500,
            )
            data = examples(40_000), examples(4000)
            transformers.Trainer(Net(4, 1), arguments, None, *data).train()
        """
        self.write(text, FRAMEWORK)
        self.assert_rehearsed(15_000)

    def test_lightning_validates_at_the_end_of_an_epoch_that_was_cut(self):
        text = """
            import lightning
            from torch.utils.data import DataLoader

            class Module(lightning.LightningModule):
                def __init__(self):
                    super().__init__()
                    self.net = Net(4, 1)
                def training_step(self, batch): return self.net(**batch)
                def validation_step(self, batch): self.net(**batch)
                def configure_optimizers(self): return torch.optim.SGD(self.parameters(), 0.001)

            loaders = [DataLoader(examples(count), 4) for count in (40_000, 2000)]
            lightning.Trainer(max_epochs=6, logger=False).fit(Module(), *loaders)
        """
        self.write(text, FRAMEWORK)
        self.assert_rehearsed(60_000)


if __name__ == "__main__":
    unittest.main()
