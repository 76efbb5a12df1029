"""Two models take turns on a device that has room for only one.

Each keeps its weights in an arena, and offers the arena while it is idle. When the other model
needs the room, tonnage moves the idle one to the host.

    pip install .
    python examples/two_models.py

Without a GPU it runs on the emulator, which compiles the kernel with clang.
"""

import numpy
from numpy.typing import NDArray

import tonnage

WIDTH = 1024  # so that a model's weights take 4 MiB

SOURCE = """
kernel void multiply(global const float *matrix, global const float *x, global float *y)
{
    size_t row = get_global_id(0);
    float sum = 0;
    for (int column = 0; column < WIDTH; column++)
        sum += matrix[row * WIDTH + column] * x[column];
    y[row] = sum;
}
"""


class Model:
    def __init__(self, device: tonnage.Device, name: str, weights: NDArray[numpy.float32]) -> None:
        self.stream = device.stream
        with device.arena(name) as self.arena:
            self.weights = self.stream.tensor(weights, label=f"{name} weights")
        self.rest()

    def rest(self) -> None:
        # A device that shares the host's memory gains nothing by a pause, so it ignores offers.
        if self.stream.device.info().unified_memory:
            self.arena.pause()
        else:
            self.arena.offer()

    def answer(self, program: tonnage.Program, question: NDArray[numpy.float32]) -> tonnage.Tensor:
        self.arena.resume()
        with self.stream.device.budget("requests", "1MiB"):
            x = self.stream.tensor(question, label="question")
            y = self.stream.empty(WIDTH, label="answer")
        program.run(self.stream, "multiply", WIDTH, self.weights, x, y)
        self.rest()
        return y


def main() -> None:
    random = numpy.random.default_rng(0)
    weights = {name: random.random((WIDTH, WIDTH), numpy.float32) for name in ("chat", "code")}
    with tonnage.open(budget="7MiB", fallback="emu") as context:
        device = context.device(0)
        program = context.program(SOURCE, {"WIDTH": WIDTH})
        models = {name: Model(device, name, matrix) for name, matrix in weights.items()}
        for name in ("chat", "code", "code", "chat"):
            question = random.random(WIDTH, numpy.float32)
            answer = models[name].answer(program, question)
            numpy.testing.assert_allclose(answer.numpy(), weights[name] @ question, rtol=1e-4)
            pauses = models[name].arena.stats().pause_count
            print(f"{name} answered correctly; its pauses so far: {pauses}")
        print(f"\n{context.report()}\n")


if __name__ == "__main__":
    main()
