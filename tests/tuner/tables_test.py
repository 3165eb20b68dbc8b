"""Tables as trackers export them and as people paste them give what the clean table gives."""

import json
import random
import unittest

from cli import Cli, finding

# The largest step is the fastest here, so a factor that is missed makes the slowest row win.
ROWS = [(8, 1, 0, 0.125), (16, 1, 2, 0.2), (32, 2, 2, 0.25), (64, 2, 4, 0.4), (64, 4, 0, 0.5)]
ROWS += [(128, 4, 4, 0.64)]
CLEAN = "batch_size,replicas,workers,step_seconds"


def lines_of(pattern):
    return "\n".join(
        pattern.format(i=i, b=b, g=g, w=w, s=s, ms=round(1000 * s), total=b * g, rate=b * g / s)
        for i, (b, g, w, s) in enumerate(ROWS)
    )


class Tables(Cli):
    def read(self, text, line="measure --replay t.txt --json"):
        (self.folder / "t.txt").write_text(text)
        process = self.start(line)
        out, self.said = process.communicate()
        self.assertEqual(process.returncode, 0, text + self.said)
        return json.loads(out)

    def figures(self, text):
        probes = self.read(text)["probes"]
        return [
            (p["config"], p["status"], round(p.get("samples_per_second", 0), 2)) for p in probes
        ]

    def assert_clean(self, header, pattern, below=""):
        clean = self.figures(f"{CLEAN}\n{lines_of('{b},{g},{w},{s}')}")
        self.assertEqual(self.figures(f"{header}\n{lines_of(pattern)}\n{below}"), clean, header)

    def refuses(self, text, cause):
        (self.folder / "t.txt").write_text(text)
        self.assert_refused("--replay t.txt", cause)

    def test_the_usual_headings_are_understood_in_any_mix(self):
        batches = ["bs", "per_device_train_batch_size", "batchSize", "Micro batch", "Batch/GPU"]
        gpus = ["gpus", "#GPU's", "num_gpus", "world_size", "n_gpu", "Devices"]
        workers = ["num_workers", "dataloader_num_workers", "# workers"]
        speeds = {"samples/s": "{rate}", "Throughput (img/sec)": "{rate}", "s/it": "{s}"}
        speeds |= {"Step time (ms)": "{ms}", "train_samples_per_second": "{rate}"}
        speeds |= {"ms/step": "{ms}", "sec per batch": "{s}", "iteration time": "{ms} ms"}
        chance = random.Random(5)
        for speed, cell in 2 * [*speeds.items()]:
            names = [*(chance.choice(each) for each in (batches, gpus, workers)), speed]
            self.assert_clean(",".join(names), "{b},{g},{w}," + cell)
            self.assertIn(f"'{names[1]}' as replicas", self.said)
        self.assert_clean("global_batch_size,gpus,workers,step_seconds", "{total},{g},{w},{s}")

    def test_the_exports_of_trackers_and_of_pandas(self):
        self.assert_clean(f",{CLEAN}", "{i},{b}.0,{g},{w},{s}")
        self.assertIn("passed over: the row numbers", self.said)
        self.assert_clean(
            f"Name,{CLEAN},Remarks", "r{i},{b},{g},{w},{s},ok", "Total,312,14,12,2.1,"
        )
        self.assertIn("lines passed over: 8", self.said)
        constants = range(150)
        self.assert_clean(
            '"Name","State","Notes","User","Tags","Created","Runtime","Sweep","bs","n_gpu",'
            '"num_workers","train/loss","train/samples_per_second","eval/samples_per_second",'
            '"_step",' + ",".join(f'"setting_{number}"' for number in constants),
            '"sweet-run-{i}","finished","-","ann","","2025-03-0{i}T10:00:00.000Z","1{i}","","{b}",'
            '"{g}","{w}","2.{i}1","{rate}","9{i}","{i}00",' + ",".join('"1"' for _ in constants),
        )
        self.assert_clean(
            "Start Time,Duration,Run ID,Name,Source Type,Source Name,User,Status,"
            "batch_size,gpus,num_workers,val_loss,step_time",
            "2025-03-01 10:0{i}:00,1.{i}min,a{i}f,run-{i},LOCAL,train.py,ann,FINISHED,"
            "{b},{g},{w},0.{i}3,{s}",
        )
        self.assert_clean(
            ",run_id,experiment_id,status,artifact_uri,start_time,end_time,metrics.samples_per_sec,"
            "metrics.grad_norm,params.bs,params.gpus,params.workers,tags.mlflow.runName",
            "{i},a{i}f,0,FINISHED,file:///{i},2025-03-01 10:0{i},2025-03-01 11:0{i},{rate},"
            "{i},{b},{g},{w},ox-{i}",
        )

    def test_labels_are_known_by_their_cells_too_and_are_named(self):
        self.assert_clean(f"wer_hat,tag_der,güte,{CLEAN}", "x{i},2025-01-01,0.{i}7,{b},{g},{w},{s}")
        self.assertIn("passed over: 'wer_hat'; 'tag_der'; 'güte'", self.said)
        (first, _, _), _ = self.figures("GPU,loss,samples/s\nA100,mse,9\nT4,huber,3")
        self.assertEqual(first, {"gpu": "A100", "loss": "mse"})
        self.assertIn("knobs of your own: 'GPU' as gpu; 'loss'", self.said)

    def test_tables_as_they_are_pasted(self):
        self.assert_clean(
            "My numbers, by batch size:\n```\n| **BS** | `gpus` | workers | img/s |\n|:-|-:|--|--|",
            "| {b} | {g} | {w} | **~{rate} ± 3** |",
            "```\nAs you see, it scales well.",
        )
        self.assertIn("lines passed over: 12", self.said)
        self.assert_clean("#GPUs | batch | workers | s/it\n:-: | :-:", "{g} | {b} | {w} | {s} |")
        self.assert_clean("Batch size   GPUs   Workers   Step time(s)", "{b}    {g}      {w}   {s}")
        self.assert_clean("   bs gpus workers step_seconds", "{i} {b:3} {g} {w} {s}")
        self.assert_clean("┏━━┓\n┃ bs ┃ gpus ┃ workers ┃ s/it ┃\n┡━━┩", "│ {b} │ {g} │ {w} │ {s} │")
        self.assert_clean("+--+--+\n| bs | gpus | workers | s/it |", "| {b} | {g} | {w} | {s} |")

    def test_words_in_place_of_figures_and_marks_for_thousands(self):
        cells = ["1 200", "2,400.5", "3,600", "OOM", "–", "crashed"]
        rows = "\n".join(f"{2**i} | {cell}" for i, cell in enumerate(cells))
        self.assertEqual(
            [figures[1:] for figures in self.figures(f"bs | samples/s\n{rows}")],
            [
                ("ok", 1200),
                ("ok", 2400.5),
                ("ok", 3600),
                ("out_of_memory", 0),
                *2 * [("failed", 0)],
            ],
        )

    def test_tokens_and_rates_of_each_device(self):
        text = "gpus,seq_len,tokens_per_second\n1,100,5000\n2,100,9000"
        self.assertEqual([figures[2] for figures in self.figures(text)], [50, 90])
        document = self.read("gpus,tokens/s/GPU\n1,5000\n2,4500", "--replay t.txt --json")
        self.assertEqual(document["best"]["samples_per_second"], 9000)
        self.assertIn("each token counts", finding(document, "tokens_as_samples"))

    def test_a_factor_that_is_not_known_never_lets_the_slowest_row_win_in_silence(self):
        for line in ("--replay t.txt --json", "predict --from t.txt --json"):
            document = self.read("stapel,step_seconds\n8,1\n64,2", line)
            self.assertIn("If 'stapel' changes the work", finding(document, "unknown_columns"))

    def test_a_flag_may_call_a_knob_as_the_table_does(self):
        text = f"bs,gpus,workers,step_seconds\n{lines_of('{b},{g},{w},{s}')}"
        best = self.read(text, "--replay t.txt --set gpus=2 --json")["best"]
        self.assertEqual(best["config"], {"batch_size": 64, "replicas": 2, "workers": 4})
        (point,) = self.read(text, "predict --from t.txt --set bs=48 --json")["predictions"]
        self.assertEqual(point["config"]["batch_size"], 48)

    def test_what_cannot_be_read_is_refused_with_its_true_cause(self):
        self.refuses("#GPUs | batch | time (MM:SS)\n1 | 32 | 12:00", "time of a whole run")
        self.refuses("batch_size,8,16\nsamples/s,90,120", "headings run down its side")
        self.refuses("bs  gpus  samples/s\n8  1  90\n16  120", "3: this row has 2 cells")
        self.refuses("global_batch,gpus,s/it\n30,4,1", "2: 'global_batch' is 30")
        self.refuses("bs,schnelle\n8,1", "needs a column step_seconds or samples_per_second")


if __name__ == "__main__":
    unittest.main()
