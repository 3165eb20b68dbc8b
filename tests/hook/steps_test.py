"""The arithmetic of a step, on invented batches and times. No hook is installed here."""

import random
import sys
import unittest
from types import SimpleNamespace

import torch
from hooked import HOOK
from torch.nn.utils.rnn import pad_sequence

sys.path.append(str(HOOK))

from autotune_hook.observe.batches import Batch, Epoch, size_from_shape, tensors_in  # noqa: E402
from autotune_hook.observe.clock import Timestamp  # noqa: E402
from autotune_hook.observe.report import Step, phase_times  # noqa: E402
from autotune_hook.observe.text import TokenCounter  # noqa: E402
from autotune_hook.rehearse.order import spread_evenly  # noqa: E402

CASES = 300


def tensor(*shape, dtype=torch.float32):
    return torch.empty(shape, dtype=dtype, device="meta")


def at(seconds):
    return Timestamp(seconds, None)


class BatchSize(unittest.TestCase):
    def test_a_likely_size_is_found_on_either_axis_of_a_sequence(self):
        generator = random.Random(1)
        for _ in range(CASES):
            batch, length, width = generator.sample(range(1, 100), 3)
            for axes in ((batch, length), (length, batch)):
                for sequence in (tensor(*axes, width), tensor(*axes, dtype=torch.int64)):
                    self.assertEqual(size_from_shape(sequence, {batch}), batch, sequence)

    def test_features_and_channels_are_never_taken_for_the_batch(self):
        self.assertEqual(size_from_shape(tensor(5, 32), {32}), 5)
        self.assertEqual(size_from_shape(tensor(5, 32, 8, 8), {32}), 5)

    def test_the_first_axis_wins_if_both_or_neither_are_likely(self):
        self.assertEqual(size_from_shape(tensor(16, 32, 8), {16, 32}), 16)
        self.assertEqual(size_from_shape(tensor(16, 32, 8), set()), 16)

    def test_tensors_are_found_in_any_container_but_scalars_are_not(self):
        batch = {"a": (tensor(), "text", tensor(1)), "b": SimpleNamespace(c=[tensor(2)])}
        self.assertEqual([len(found) for found in tensors_in(batch)], [1, 2])

    def test_the_search_for_tensors_ends_in_a_batch_that_contains_itself(self):
        batch = []
        batch.append(batch)
        self.assertEqual(tensors_in(batch), [])

    def test_the_sampler_is_believed_first_and_then_a_short_last_batch(self):
        epoch = Epoch(SimpleNamespace(batch_size=8))
        epoch.sampled_sizes.append(7)
        sizes = [epoch.next_batch_size([tensor(rows, 4)], set()) for rows in (3, 3, 500)]
        self.assertEqual(sizes, [7, 3, 8])

    def test_each_step_gets_its_own_batches_however_far_the_script_fetches_ahead(self):
        generator = random.Random(2)
        for _ in range(CASES):
            accumulation, ahead = generator.randint(1, 4), generator.randint(0, 3)
            sizes = [Batch(generator.randint(1, 64)) for _ in range(5 * accumulation)]
            epoch = Epoch(loader=None)
            epoch.uncounted.extend(sizes[:ahead])
            for first in range(0, len(sizes), accumulation):
                last = first + accumulation
                epoch.uncounted.extend(sizes[first + ahead : last + ahead])
                self.assertEqual(epoch.take_step_batches(accumulation), (sizes[first:last], 0))

    def test_batches_beyond_what_a_pass_usually_gets_were_skipped(self):
        for usual in (1, 2):
            epoch, counts = Epoch(loader=None), []
            for fetched in (usual, usual, usual, usual + 1, usual, usual + 3):
                epoch.uncounted.extend([Batch(8)] * fetched)
                trained, skipped = epoch.take_step_batches(1)
                counts.append((len(trained), skipped))
            self.assertEqual(counts[1:], [(usual, skipped) for skipped in (0, 0, 1, 0, 3)])


class Text(unittest.TestCase):
    def test_real_tokens_are_counted_however_the_padding_shows(self):
        generator = random.Random(4)
        for _ in range(CASES // 10):
            lengths = [generator.randint(1, 30) for _ in range(6)] + [31]
            texts = [torch.arange(2, 2 + length) for length in lengths]
            mask = pad_sequence(texts, batch_first=True).ne(0).long()
            for batch in (
                {"input_ids": pad_sequence(texts, True, 7), "attention_mask": mask},
                (pad_sequence(texts, True, 7), mask),
                pad_sequence(texts, True, -100),
                (pad_sequence(texts), torch.zeros(7)),
            ):
                counted = TokenCounter().count(batch, tensors_in(batch))
                self.assertEqual(counted, (sum(lengths), 7 * 31), batch)

    def test_a_table_of_categories_is_no_text(self):
        batch = torch.randint(3, (64, 10), generator=torch.Generator().manual_seed(0))
        self.assertEqual(TokenCounter().count(batch, [batch]), (0, 0))

    def test_any_twenty_batches_of_a_sorted_epoch_are_a_fair_sample_once_it_is_scattered(self):
        for count in (50, 333, 5000):
            order = spread_evenly(list(range(count)))
            self.assertEqual(sorted(order), list(range(count)))
            for first in range(0, count - 20, 17):
                self.assertAlmostEqual(sum(order[first : first + 20]) / 20 / count, 0.5, delta=0.07)


class PhaseTimes(unittest.TestCase):
    def test_measured_phases_add_up_to_the_step_and_excluded_time_is_in_none(self):
        generator = random.Random(3)
        for _ in range(CASES):
            now = generator.randint(0, 1000)  # Whole seconds keep the sums exact.
            measured = set(generator.sample(["input", "sync", "update"], generator.randint(0, 3)))
            step = Step(at(now))
            step.measured_phases = measured
            expected = {f"{name}_seconds": 0 for name in (*measured, "compute", "step")}
            names = generator.choices(["input", "sync", "update", "excluded", "compute"], k=8)
            for name in [*names, "compute"]:
                seconds = generator.randint(1, 9)
                if name != "compute":
                    step.spans.append((name, at(now), at(now + seconds)))
                if name != "excluded":
                    expected[f"{name if name in measured else 'compute'}_seconds"] += seconds
                    expected["step_seconds"] += seconds
                now += seconds
            self.assertEqual(phase_times(step, at(now)), expected, step)

    def test_spans_that_overlap_leave_a_positive_step_and_no_negative_compute(self):
        step = Step(at(1))
        step.spans = [("excluded", at(0), at(3)), ("input", at(1), at(2))]
        step.measured_phases = {"input"}
        times = phase_times(step, at(3))
        self.assertGreater(times["step_seconds"], 0)
        self.assertEqual(times["compute_seconds"], 0)


if __name__ == "__main__":
    unittest.main()
