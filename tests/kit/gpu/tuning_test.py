"""Tunes and measurements of built-in models on a real GPU."""

from devices import WithGpus, main, needs_a_gpu


@needs_a_gpu
class BuiltInModel(WithGpus):
    def test_a_tune_is_confirmed_and_reports_the_memory_of_the_gpu(self):
        tuned = self.run_json(
            "--model resnet18 --image-size 64 --gpus 1 --device cuda --max-probes 5 "
            "--confirm-rounds 3 --json"
        )
        self.assertTrue(tuned["confirmed"])
        # Each of the weights has a gradient and a momentum.
        self.assertGreater(tuned["best"]["memory_bytes"], 3 * 4 * 11_689_512)

    def test_running_out_of_memory_is_a_result(self):
        line = "measure --model vgg16 --gpus 1 --device cuda --batch-size 8192 --json"
        (probe,) = self.run_json(line, status=1)["probes"]
        self.assertEqual(probe["status"], "out_of_memory")


if __name__ == "__main__":
    main()
