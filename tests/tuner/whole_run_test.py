"""`measure` and `tune` on real scripts whose steady steps are not the whole run."""

import unittest

from cli import finding
from torch_cli import TWO_RANKS, TorchCli, found

QUICK_TUNE = "tune --allocator default --watch 1s --confirm-rounds 3"


class WholeRun(TorchCli):
    def test_workers_that_are_slow_to_start_cost_every_epoch_unless_they_persist(self):
        self.write("""
            loader = loader_of(2000, num_workers=1, worker_init_fn=lambda _: time.sleep(2),
                               persistent_workers=bool(args.way))
            for epoch in range(20):
                for batch in loader:
                    train(batch)
        """)
        document = self.on_script("measure --set way=0,1", "--way {way}")
        restarting, persisting = document["probes"]
        self.assert_about(500 * restarting["epoch_change_seconds"], 2)
        self.assertLess(500 * persisting["epoch_change_seconds"], 1)
        self.assertEqual(restarting["observed"]["run_steps"], 10_000)
        self.assert_about(restarting["run_seconds"], 20 * 12)

    def test_a_cache_shows_in_the_second_epoch_unless_workers_lose_it(self):
        self.write("""
            class Cached(Dataset):
                known = set()
                def __len__(self): return 100_000
                def __getitem__(self, index):
                    if index not in self.known:
                        time.sleep(0.025)
                        self.known.add(index)
                    return torch.rand(4)

            data = Cached()
            for epoch in range(1000):
                for batch in DataLoader(data, 4, shuffle=True, num_workers=args.workers):
                    train(batch)
        """)
        cached, lost = self.on_script("measure --workers 0,1", "--workers {workers}")["probes"]
        self.assert_about(cached["step_seconds"], 0.02)
        self.assert_about(lost["step_seconds"], 0.1)

    def test_a_rare_long_evaluation_and_checkpoint_count_at_the_rate_that_the_script_names(self):
        self.write("""
            class Slow:
                def __reduce__(self):
                    time.sleep(1)
                    return int, ()

            for step, batch in enumerate(loader_of(400_000), 1):
                train(batch)
                if step % args.every == 0:
                    evaluate(loader_of(20_000))
                if step % args.way == 0:
                    torch.save(Slow(), "last.pt")
        """)
        document = self.on_script("measure", "--way 2000")
        (probe,) = document["probes"]
        self.assert_about(5000 * probe["evaluation_seconds"], 100)
        self.assert_about(2000 * probe["checkpoint_seconds"], 1)
        self.assertIn(
            f"train.py:{self.line_of('% args.every')}", finding(document, "evaluation_bound")
        )
        self.assertFalse((self.folder / "last.pt").exists())

    def test_a_run_of_fixed_steps_is_said_to_get_longer_with_the_batch(self):
        self.write("""
            for step in range(100_000):
                train(torch.rand(args.bs, 4))
        """)
        document = self.on_script(f"{QUICK_TUNE} --batch-size 4,32", "--bs {batch_size=4}")
        self.assertEqual(document["best"]["config"]["batch_size"], 32)
        self.assertIn("make it 12500 steps", finding(document, "run_length_changed"))


class Work(TorchCli):
    def test_workers_that_yield_the_same_stream_count_once_even_if_they_shuffle_it(self):
        self.write("""
            class Stream(IterableDataset):
                def __iter__(self):
                    share = torch.utils.data.get_worker_info().id if args.way else 0
                    for index in torch.randperm(400).tolist():
                        yield torch.full((4,), (index + 400 * share) / 800)

            for epoch in range(100):
                for batch in DataLoader(Stream(), 8, num_workers=2):
                    train(batch)
        """)
        document = self.on_script("measure --set way=0,1", "--way {way}")
        copies = [probe["observed"].get("copies_by_workers") for probe in document["probes"]]
        self.assertEqual(copies, [2, None])
        self.assert_about(4 / document["probes"][0]["samples_per_second"], 0.02)
        self.assertIn("get_worker_info", finding(document, "duplicated_samples"))

    def test_ranks_count_once_without_a_distributed_sampler_and_end_an_epoch_together(self):
        self.write("""
            torch.distributed.init_process_group("gloo")
            torch.manual_seed(0)
            data = torch.rand(100_000, 4)
            sampler = torch.utils.data.DistributedSampler(data) if args.way else None
            model = torch.nn.parallel.DistributedDataParallel(model)
            for epoch in range(10):
                for batch in DataLoader(data, 8, sampler=sampler):
                    train(batch)
                model.eval()
                with torch.no_grad():
                    for batch in loader_of(40_000):
                        torch.distributed.all_reduce(model(batch))
                model.train()
        """)
        probes = self.on_script("measure --set way=0,1", "--way {way}", python=TWO_RANKS)["probes"]
        self.assertEqual([probe["observed"].get("copies_by_ranks") for probe in probes], [2, None])
        self.assertEqual([probe["observed"]["rehearsal"] for probe in probes], ["done"] * 2)
        self.assert_about(probes[1]["evaluation_seconds"] * 6250, 200)

    def test_a_sorted_epoch_of_text_is_not_judged_by_its_first_batches(self):
        self.write("""
            def pad(texts):
                ids = torch.nn.utils.rnn.pad_sequence(texts, batch_first=True)
                return {"input_ids": ids, "attention_mask": ids.ne(0).long()}

            texts = [torch.ones(400 - index // 25, dtype=torch.long) for index in range(10_000)]
            for batch in DataLoader(texts, 4, shuffle=bool(args.way), collate_fn=pad):
                model.seconds = 2.5e-5 * batch["input_ids"].numel()
                train(torch.rand(4, 4))
        """)
        document = self.on_script("measure --set way=0,1", "--way {way}")
        by_length, shuffled = document["probes"]
        tokens_per_text = by_length["tokens_per_second"] / by_length["samples_per_second"]
        self.assertAlmostEqual(tokens_per_text, 200, delta=25)
        self.assertLess(by_length["padding_share"], 0.02)
        self.assertAlmostEqual(shuffled["padding_share"], 0.375, delta=0.1)

    def test_another_split_of_a_mean_over_tokens_is_said_to_change_the_gradient(self):
        self.write("""
            pad = lambda texts: torch.nn.utils.rnn.pad_sequence(texts, True, -100)
            texts = [torch.ones(length, dtype=torch.long) for length in (200, 2, 2, 2)] * 10_000
            batches = iter(DataLoader(texts, args.bs, collate_fn=pad))
            table = torch.nn.Embedding(2, 2)
            optimizer = torch.optim.SGD(table.parameters(), lr=0.01)
            while True:
                for _ in range(args.accumulate):
                    ids = next(batches)
                    logits = table(ids.clamp(min=0)).flatten(0, 1)
                    torch.nn.functional.cross_entropy(logits, ids.flatten()).backward()
                    time.sleep(1e-4 * ids.numel())
                optimizer.step()
        """)
        arguments = "--bs {batch_size=4} --accumulate {accumulation=1}"
        document = self.on_script(f"{QUICK_TUNE} --batch-size 1,4", arguments)
        self.assertEqual(document["best"]["config"]["accumulation"], 4)
        self.assertIn("since the loss is a mean", finding(document, "gradient_changed"))


class Causes(TorchCli):
    def test_a_slow_line_is_named_even_if_it_holds_the_gil_and_the_model_is_not(self):
        self.write("""
            def log():
                sum(range(3_000_000))

            for step in range(100_000):
                train(torch.rand(4, 4))
                log()
        """)
        findings = self.on_script("measure")["findings"]
        (slow,) = (each for each in findings if each["kind"] == "slow_line")
        self.assertEqual((slow["file"], slow["line"]), ("train.py", self.line_of("3_000_000")))
        self.assertGreater(slow["share"], 0.2)

    def test_anomaly_detection_is_named_with_its_line_and_what_a_run_without_it_saves(self):
        self.write("""
            torch.autograd.set_detect_anomaly(True)
            model = torch.nn.Sequential(*[torch.nn.Linear(4, 4) for _ in range(30)])
            optimizer = torch.optim.SGD(model.parameters(), lr=0.001)
            while True:
                train(torch.rand(4, 4))
        """)
        debugging = found(self.on_script("measure"), "debug_mode")
        self.assertEqual(debugging["line"], self.line_of("set_detect_anomaly"))
        self.assertGreater(debugging["share"], 0.5)


if __name__ == "__main__":
    unittest.main()
