"""Sensors learn to track targets in pairs: coordinated learners beside independent ones, as a figure and a GIF."""

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import stats

from netgames_agents import CoordinatedQ, IndependentQ, evaluate, train
from netgames_env import sensors_v0

RUNS = 4
STEPS = [0, 250, 500, 1_000, 2_000, 4_000, 7_000, 11_000, 15_000]

env = sensors_v0.vector_env(RUNS, n_agents=25, n_targets=5, render_mode="rgb_array")
coordinated = CoordinatedQ(env, seed=0)
independent = IndependentQ(env, epsilon=coordinated.epsilon, seed=0)  # both explore alike
learners = {"Coordinated": coordinated, "Independent": independent}

figure, panel = plt.subplots(figsize=(5.6, 3.4), layout="constrained")
for (name, learner), color in zip(learners.items(), ("#0072B2", "#E69F00"), strict=True):
    scores = []  # all on the same 20 episodes
    for step in STEPS:
        train(env, learner, step - learner.steps, seed=step)
        scores.append(evaluate(env, learner, episodes=20).payoff)
    mean = np.mean(scores, axis=1)
    margin = stats.t.ppf(0.975, RUNS - 1) * stats.sem(scores, axis=1)
    panel.plot(STEPS, mean, "o-", color=color, markersize=3, label=name)
    panel.fill_between(STEPS, mean - margin, mean + margin, color=color, alpha=0.2, linewidth=0)
    print(f"{name} learners earn {mean[-1]:.2f} ± {margin[-1]:.2f} per sensor and round")
# Without a battery, an observation is the action that scans the target in view.
scripted = evaluate(env, lambda observations: observations, episodes=20).payoff.mean()
panel.axhline(scripted, color="0.4", linestyle="--", linewidth=1, label="Scan where you see a target")
panel.set(title=f"25 sensors, 5 targets, {RUNS} runs, 95% intervals", xlabel="Training steps")
panel.set(ylabel="Greedy reward per sensor and round")
panel.legend(frameon=False, loc="lower right")
figure.savefig("sensor_network.png", dpi=110)


def film(name, learner, rounds=30):
    """Yield the first run's frames under a title. One seed gives both learners the same targets."""
    observations, _ = env.reset(seed=1)
    for _ in range(rounds):
        observations, *_ = env.step(learner.act(observations, explore=False))
        frame = Image.fromarray(np.pad(env.render()[0], ((32, 0), (0, 0), (0, 0)), constant_values=255))
        ImageDraw.Draw(frame).text((frame.width / 2, 18), name, "black", ImageFont.load_default(22), anchor="mm")
        yield frame


films = [list(film(name, learner)) for name, learner in learners.items()]
first, *others = (Image.fromarray(np.hstack(side_by_side)) for side_by_side in zip(*films, strict=True))
first.save("sensor_network.gif", save_all=True, append_images=others, duration=400, loop=0)
print("Saved sensor_network.png and sensor_network.gif")
