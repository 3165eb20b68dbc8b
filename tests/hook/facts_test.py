"""What the hook reads from a script, and what it must leave as it is."""

import unittest

from hooked import HookTest

# Each setting gets a process of its own, since PyTorch remembers which API was used.
TF32 = """
    import os, torch, stand_in_cuda

    for setting in {settings}:
        if os.fork() == 0:
            stand_in_cuda.install()
            exec(setting)
            torch.nn.Linear(4, 1).cuda()(torch.ones(6, 4).cuda()).sum().backward()
            os._exit(0)
        os.wait()
"""
NEEDS_NEW_API = """
    import torch

    if not hasattr(torch.backends, "fp32_precision"):
        print("torch.backends.fp32_precision came with PyTorch 2.9")
        exit(77)
"""


class Shapes(HookTest):
    def test_the_short_end_of_a_stream_is_no_other_shape_but_a_longer_batch_is(self):
        for last, shapes in ((3, 1), (9, 2)):
            run = self.run_cleanly(f"""
                import torch

                model = torch.nn.Linear(4, 1)
                for length in ([7] * 12 + [{last}]) * 2:
                    model(torch.ones(6, length, 4)).sum().backward()
            """)
            self.assertEqual(run.facts()["shapes"], shapes)


class Precision(HookTest):
    def assert_read(self, expected, prelude=""):
        run = self.run_cleanly(prelude + TF32.format(settings=list(expected)))
        seen = [run.facts(index).get("precision") for index in range(len(run.connections))]
        self.assertEqual(seen, list(expected.values()))

    def test_tf32_is_read_from_the_old_settings(self):
        self.assert_read(
            {
                "": "fp32",
                "torch.backends.cuda.matmul.allow_tf32 = True": "tf32",
                "torch.set_float32_matmul_precision('high')": "tf32",
                "torch.set_float32_matmul_precision('medium')": "tf32",
                "torch.set_float32_matmul_precision('highest')": "fp32",
            }
        )

    def test_tf32_is_read_from_the_new_settings(self):
        self.assert_read(
            {
                "torch.backends.fp32_precision = 'tf32'": "tf32",
                "torch.backends.fp32_precision = 'ieee'": "fp32",
                "torch.backends.cuda.matmul.fp32_precision = 'tf32'": "tf32",
            },
            NEEDS_NEW_API,
        )


class Facts(HookTest):
    def test_those_that_cannot_be_read_are_left_out_and_observing_goes_on(self):
        run = self.run_cleanly("""
            import torch

            class Stream(torch.utils.data.IterableDataset):
                def __iter__(self):
                    return iter(torch.ones(12, 4))

                def __len__(self):
                    raise OSError("the index is missing")

            torch.get_num_threads = None
            model = torch.nn.Linear(4, 1)
            for batch in torch.utils.data.DataLoader(Stream(), batch_size=6):
                model(batch).sum().backward()
        """)
        self.assertEqual([step["samples"] for step in run.events("step")], [6, 6])
        self.assertEqual((run.facts()["dataset"], run.facts()["parameter_bytes"]), ("Stream", 20))
        self.assertFalse({"threads", "dataset_size"} & set(run.facts()))


class Footprint(HookTest):
    def test_no_input_is_kept_alive_and_wrapped_functions_can_be_pickled(self):
        run = self.run_cleanly("""
            import pickle, weakref, torch

            model = torch.nn.Linear(4, 1)
            model(torch.ones(6, 4)).sum().backward()
            optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
            inputs = []
            for _ in range(3):
                batch = torch.ones(6, 4)
                inputs.append(weakref.ref(batch))
                model(batch).sum().backward()
                del batch
            print([reference() for reference in inputs])
            optimizer.step()
            for function in (torch.save, torch.set_num_threads, torch.cuda.reset_peak_memory_stats):
                assert pickle.loads(pickle.dumps(function)) is function
        """)
        self.assertEqual(run.stdout, "[None, None, None]\n")
        self.assertEqual([step["samples"] for step in run.events("step")], [6, 18])


if __name__ == "__main__":
    unittest.main()
