"""Makes each of the hook's calls into PyTorch raise in turn. faults_test.py runs this script.

It imports PyTorch once, and forks a process for each run, which installs the hook and trains. A
first run of each loop records the calls. A line of JSON is printed for every run.
"""

import contextlib
import gc
import io
import itertools
import json
import linecache
import os
import sys
import tempfile
from types import SimpleNamespace

import stand_in_cuda
import torch
from hooked import HOOK

HOOK_FOLDER = str(HOOK)
TORCH_FILES = (os.path.dirname(torch.__file__), stand_in_cuda.__file__)
STEPS = 2


class InjectedError(RuntimeError):
    pass


def learn(model, optimizer, inputs):
    optimizer.zero_grad()
    model(inputs).sum().backward()
    optimizer.step()


def sgd(model):
    return torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)


def with_loader():
    torch.set_num_threads(1)
    model = torch.nn.Sequential(torch.nn.Linear(4, 4), torch.nn.BatchNorm1d(4))
    optimizer = sgd(model)
    for inputs in torch.utils.data.DataLoader(torch.randn(6 * STEPS, 4), batch_size=6):
        learn(model.train(), optimizer, inputs)
        with torch.no_grad():
            model.eval()(inputs)
        torch.save(model.state_dict(), io.BytesIO())
    return model


def recurrent_by_hand():
    model = torch.nn.RNN(4, 2)
    for _ in range(STEPS):
        model(torch.randn(3, 6, 4))[0].sum().backward()
        for weight in model.parameters():
            weight.data -= 0.1 * weight.grad
    return model


def with_grad_scaler():
    model = torch.nn.Linear(4, 1)
    optimizer = sgd(model)
    has_cpu_scaler = hasattr(torch.amp, "GradScaler")
    scaler = torch.amp.GradScaler("cpu") if has_cpu_scaler else torch.cuda.amp.GradScaler(False)
    for factor in (float("inf") if scaler.is_enabled() else 1, 1):
        optimizer.zero_grad()
        scaler.scale(factor * model(torch.randn(6, 4)).sum()).backward()
        scaler.step(optimizer)
        scaler.update()
    return model


def data_parallel():
    store = torch.distributed.HashStore()
    torch.distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 1))
    optimizer = sgd(model)
    for _ in range(STEPS):
        learn(model, optimizer, torch.randn(6, 4))
    return model


def on_two_gpus():
    stand_in_cuda.install(stand_in_cuda.Card("a"), stand_in_cuda.Card("b"), sleeps=False)
    model = torch.nn.Sequential(torch.nn.Linear(4, 4).cuda(0), torch.nn.Linear(4, 1).cuda(1))
    optimizer = sgd(model)
    for _ in range(STEPS):
        stand_in_cuda.work(1000)
        learn(model, optimizer, torch.randn(6, 4).cuda())
        torch.cuda.reset_peak_memory_stats()
    return model


def in_a_graph():
    stand_in_cuda.install(lag_seconds=0, sleeps=False)
    model, graph = torch.nn.Linear(4, 1).cuda(), torch.cuda.CUDAGraph()
    optimizer = sgd(model)
    learn(model, optimizer, torch.randn(6, 4).cuda())
    with torch.cuda.graph(graph):
        learn(model, optimizer, torch.randn(6, 4).cuda())
    graph.replay()
    return model


def compiled():
    torch._dynamo.reset()
    model = torch.nn.Sequential(torch.nn.Linear(4, 1))
    optimizer, fast = sgd(model), torch.compile(model, backend="eager")
    for _ in range(STEPS):
        learn(fast, optimizer, torch.randn(6, 4))
    return model


LOOPS = (with_loader, recurrent_by_hand, with_grad_scaler, data_parallel)
LOOPS += (on_two_gpus, in_a_graph, compiled)


def is_torch(builtin):
    owner = getattr(builtin, "__self__", None)
    names = (builtin.__module__, type(owner).__module__, getattr(owner, "__name__", None))
    return any(str(name).split(".")[0] == "torch" for name in names)


def guard_around(frame):
    """Returns the function that asked for the innermost guard around the frame."""
    while frame is not None and frame.f_code.co_name not in ("guarded", "notify"):
        frame = frame.f_back
    return frame and frame.f_back.f_code.co_name


def site_of(frame, event, builtin):
    """Names a call from the hook into PyTorch: its line, and the wrapper that led to it."""
    if event == "call" and frame.f_code.co_filename.startswith(TORCH_FILES):
        frame = frame.f_back
    elif event != "c_call":
        return None
    if frame is None or not frame.f_code.co_filename.startswith(HOOK_FOLDER):
        return None
    if event == "c_call" and not is_torch(builtin):
        return None
    path, line = frame.f_code.co_filename, frame.f_lineno
    if any(call in linecache.getline(path, line) for call in ("original(", "._call_impl(")):
        return None  # The script made this call, and the hook only passes it on.
    return f"{os.path.basename(path)}:{line} from {guard_around(frame)}"


def train(loop, result, faulty_site):
    """Trains under the hook, and fills in the result."""

    def watch(frame, event, builtin):
        site = site_of(frame, event, builtin)
        if site is not None and site == faulty_site:
            result.raised = True
            raise InjectedError("two\nlines")
        if site is not None and site not in result.sites:
            result.sites.append(site)

    sys.pycache_prefix, sys.dont_write_bytecode = os.getcwd(), False  # Compile the hook once.
    import autotune_hook
    from autotune_hook.channel import channel

    channel.send("run", number=result.number)
    sys.setprofile(watch)
    autotune_hook.install()
    sys.pycache_prefix, sys.dont_write_bytecode = None, True
    result.weights = weights_after(loop)


def weights_after(loop):
    torch.manual_seed(0)
    return [weight.tolist() for weight in loop().parameters()]


def run(number, loop, faulty_site=None, hooked=True):
    result = SimpleNamespace(number=number, loop=loop.__name__, site=faulty_site)
    result.sites, result.raised, result.weights = [], False, None
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as stderr:
        if os.fork() == 0:
            leave = os._exit
            os.dup2(stderr.fileno(), 2)
            try:
                if hooked:
                    train(loop, result, faulty_site)
                    # The hook ends its report before an exec, even one that then fails.
                    with contextlib.suppress(OSError):
                        os.execv("/", ["/"])
                else:
                    result.weights = weights_after(loop)
            except BaseException:
                sys.excepthook(*sys.exc_info())
            print(json.dumps(vars(result)), file=output, flush=True)
            leave(0)
        os.wait()
        output.seek(0)
        stderr.seek(0)
        outcome = {**json.load(output), "stderr": stderr.read(), "hooked": hooked}
    print(json.dumps(outcome), flush=True)
    return outcome


def main():
    numbers, seen = itertools.count(), set()
    for loop in LOOPS:
        if loop is compiled:
            # A process's first compile is slow. After a backward pass, a fork could run none.
            torch.compile(torch.nn.Sequential(torch.nn.Linear(4, 1)), backend="eager")(
                torch.ones(4)
            )
        gc.freeze()  # A collection in a child would copy every page.
        run(next(numbers), loop, hooked=False)
        for site in run(next(numbers), loop)["sites"]:
            if site not in seen:
                seen.add(site)
                run(next(numbers), loop, site)


if __name__ == "__main__":
    sgd(torch.nn.Linear(1, 1)).step()  # This imports what every run would.
    __import__("torch._dynamo")
    sys.path.append(HOOK_FOLDER)
    main()
