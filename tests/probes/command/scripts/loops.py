"""Training loops as people write them: `loops.py NAME`. Each trains on batches of 6."""

import os
import signal
import sys
import time

import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset, IterableDataset, TensorDataset

STEPS = 60


def model_and_optimizer():
    model = nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.Linear(8, 1))
    return model, torch.optim.SGD(model.parameters(), lr=0.01)


def batches(size=6, samples=6 * STEPS, **options):
    return DataLoader(TensorDataset(torch.randn(samples, 4)), batch_size=size, **options)


def learn(model, optimizer, inputs):
    optimizer.zero_grad()
    model(inputs).pow(2).mean().backward()
    optimizer.step()


def dicts_with_accumulation():
    model, optimizer = model_and_optimizer()
    rows = [{"name": "a", "x": torch.randn(4), "y": 1} for _ in range(18 * STEPS)]
    assert sum(len(batch["x"]) for batch in DataLoader(rows, batch_size=7)) == len(rows)
    for index, batch in enumerate(DataLoader(rows, batch_size=6), 1):
        model(batch["x"]).mean().backward()
        if index % 3 == 0:
            optimizer.step()
            optimizer.zero_grad()


def two_loaders():
    model, optimizer = model_and_optimizer()
    for (labelled,), (unlabelled,) in zip(batches(), batches(12, 12 * STEPS), strict=True):
        learn(model, optimizer, torch.cat([labelled, unlabelled]))


def gan(loader=True):
    critic, critic_optimizer = model_and_optimizer()
    maker = nn.Linear(2, 4)
    maker_optimizer = torch.optim.SGD(maker.parameters(), lr=0.01)
    for (real,) in batches() if loader else [(torch.randn(6, 4),)] * STEPS:
        critic(real).mean().backward()
        fake = maker(torch.randn(6, 2))
        critic(fake.detach()).mean().backward()
        critic_optimizer.step()
        critic(fake).mean().backward()
        maker_optimizer.step()


def gan_without_loader():
    gan(loader=False)


def scaler_that_skips():
    model, optimizer = model_and_optimizer()
    scaler = torch.amp.GradScaler("cpu")
    for index, (inputs,) in enumerate(batches()):
        optimizer.zero_grad()
        with torch.autocast("cpu", torch.bfloat16):
            loss = model(inputs).float().mean() * (float("inf") if index % 2 else 1)
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()


def evaluate(model, inputs):
    model.eval()
    for batch in inputs:
        with torch.no_grad():
            model(batch[0])
        time.sleep(0.5)
    model.train()


def short_epochs_with_evaluation():
    model, optimizer = model_and_optimizer()
    for _ in range(4):
        evaluate(model, batches(50, 100))
        for (inputs,) in batches(samples=16, num_workers=0):
            learn(model, optimizer, inputs)


def sequence_first_by_hand():
    layers = nn.ModuleList([nn.Embedding(20, 4), nn.LSTM(4, 4)])

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = layers

        def forward(self, tokens):
            return layers[1](layers[0](tokens))[0]

    model = Model()
    for index in range(8):
        if index % 2 == 0:
            evaluate(model, [(torch.randint(20, (35, 50)),)])
        model(torch.randint(20, (35, 6))).mean().backward()
        for weight in model.parameters():
            weight.data.add_(weight.grad, alpha=-0.1)


def evaluation_in_training_mode():
    model, optimizer = model_and_optimizer()
    for index in range(8):
        for _ in range(5 * (index % 2)):
            with torch.no_grad():
                model(torch.randn(50, 4))
            time.sleep(0.1)
        learn(model, optimizer, torch.randn(6, 4))


def bare_tensors():
    weight = torch.randn(4, requires_grad=True)
    for _ in range(STEPS):
        (torch.randn(6, 4) @ weight).mean().backward()


def compiled():
    graphs = []

    def backend(graph, inputs):
        graphs.append(graph)
        time.sleep(1)
        return graph

    model, optimizer = model_and_optimizer()
    model = torch.compile(model, backend=backend, fullgraph=True)
    for _ in range(STEPS):
        learn(model, optimizer, torch.randn(6, 4))
        assert len(graphs) == 1


class Stream(IterableDataset):
    def __iter__(self):
        for index in range(6 * STEPS):
            yield torch.randn(3 + index // 6 % 5, 4)


def stream_of_varying_lengths():
    model, optimizer = model_and_optimizer()
    for inputs in DataLoader(Stream(), batch_size=6, collate_fn=lambda s: torch.stack(s, 1)):
        learn(model, optimizer, inputs.flatten(0, 1))


class Items(Dataset):
    def __init__(self, make):
        self.make = make

    def __len__(self):
        return 10_000

    def __getitem__(self, index):
        return self.make(index)


def slow_workers_after_a_slow_start():
    model, optimizer = model_and_optimizer()
    data = Items(lambda _: time.sleep(0.02) or torch.randn(4))
    for index, inputs in enumerate(DataLoader(data, 6, num_workers=2, prefetch_factor=20)):
        time.sleep(3 if index == 0 else 0.03)
        learn(model, optimizer, inputs)


def workers_with_large_batches():
    model, optimizer = model_and_optimizer()
    shared = torch.ones(100 << 20)  # 400 MiB, which the workers inherit.
    data = Items(lambda _: shared[: 2 << 20].clone())  # 48 MiB a batch, and 12 in flight.
    for inputs in DataLoader(data, 6, num_workers=3, prefetch_factor=4):
        time.sleep(0.3)
        learn(model, optimizer, inputs[:, :4])


def worker_that_dies():
    model, optimizer = model_and_optimizer()
    data = Items(lambda _: os.kill(os.getpid(), signal.SIGBUS))
    for inputs in DataLoader(data, 6, num_workers=1):
        learn(model, optimizer, inputs)


def loss_that_turns_nan():
    model, optimizer = model_and_optimizer()
    for index, (inputs,) in enumerate(batches()):
        learn(model, optimizer, inputs * (float("nan") if index == 30 else 1))


def batch_without_targets():
    model, optimizer = model_and_optimizer()
    for index, (inputs,) in enumerate(batches()):
        targets = torch.full((6,), 0 if index % 3 else -100)
        nn.functional.cross_entropy(model(inputs), targets).backward()
        optimizer.step()


def too_large():
    torch.empty(1 << 45)


def rank(index=None, store=None, fails=False):
    options = {} if index is None else {"init_method": store, "rank": index, "world_size": 2}
    torch.distributed.init_process_group("gloo", **options)
    model, optimizer = model_and_optimizer()
    model = nn.parallel.DistributedDataParallel(model)
    for (inputs,) in batches(samples=1_000_000):
        learn(model, optimizer, inputs)
        if fails and torch.distributed.get_rank() == 1:
            raise ValueError("the real cause")


def rank_that_fails():
    rank(fails=True)


def spawned():
    torch.multiprocessing.spawn(rank, (f"file://{os.getcwd()}/store",), nprocs=2)


def lightning_trainer():
    import lightning

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.net = model_and_optimizer()[0]

        def training_step(self, batch, index):
            return self.net(batch[0]).mean()

        def validation_step(self, batch, index):
            time.sleep(0.5)
            self.net(batch[0])

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=0.01)

    trainer = lightning.Trainer(max_epochs=3, accumulate_grad_batches=2, devices=1)
    trainer.fit(Module(), batches(samples=48), batches(50, 100))


def hugging_face_trainer():
    import transformers

    config = transformers.GPT2Config(vocab_size=20, n_embd=8, n_layer=1, n_head=1, n_positions=8)
    rows = [dict.fromkeys(("input_ids", "labels"), [1, 2, 3, 4]) for _ in range(48)]
    arguments = transformers.TrainingArguments(
        "out",
        per_device_train_batch_size=6,
        per_device_eval_batch_size=20,
        gradient_accumulation_steps=2,
        num_train_epochs=5,
        eval_strategy="steps",
        eval_steps=3,
    )
    model = transformers.GPT2LMHeadModel(config)
    transformers.Trainer(model, arguments, train_dataset=rows, eval_dataset=rows).train()


def accelerated():
    import accelerate

    accelerator = accelerate.Accelerator(gradient_accumulation_steps=2)
    model, optimizer, loader = accelerator.prepare(*model_and_optimizer(), batches(samples=24))
    for _ in range(10):
        for (inputs,) in loader:
            with accelerator.accumulate(model):
                accelerator.backward(model(inputs).mean())
                optimizer.step()
                optimizer.zero_grad()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
