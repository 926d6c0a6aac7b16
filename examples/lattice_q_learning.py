"""Q-learners in the weak dilemma on a 100 × 100 lattice, whose state is their number of cooperating neighbors."""

import matplotlib.pyplot as plt
from scipy import stats

from netgames_agents import IndependentQ, train
from netgames_env import games, netgames_v0

figure, axes = plt.subplot_mosaic([["curve", 1.0, 2.0, "q"]], figsize=(10, 2.8), layout="constrained")
for b in (2.0, 1.7, 1.4, 1.2, 1.1, 1.05, 1.0):
    game = games.prisoners_dilemma(reward=1, sucker=0, temptation=b, punishment=0)
    env = netgames_v0.vector_env(4, game=game, network="lattice", n_agents=100 * 100, max_cycles=None)
    learner = IndependentQ(env, state="opponent_counts", initial_q=25, seed=0)  # from 0, Q takes 50,000 steps to settle
    runs = train(env, learner, 10_000, seed=0).action_shares[:, -1_000:, 0].mean(axis=1)
    axes["curve"].errorbar(b, runs.mean(), stats.t.ppf(0.975, 3) * stats.sem(runs), fmt="ko", ms=2.5, capsize=4, lw=1)
    if b in axes:
        axes[b].imshow(env.stats.actions[0].reshape(100, 100), cmap="gray", vmin=0, vmax=1, interpolation="none")
        axes[b].set(title=f"Last step, $b$ = {b:g}", xlabel="Cooperators in black", xticks=[], yticks=[])
axes["curve"].set(title="4 runs, 95% intervals", xlabel="Temptation $b$", ylabel="Share of cooperators", ylim=(0, 0.7))
q = learner.q.mean(axis=(0, 1), where=learner.visited[..., None])[1:]  # state 0 is the start
axes["q"].legend(axes["q"].plot(q[:, 0], "ko-", q[:, 1], "ks--", mfc="white", ms=4), env.description.actions)
axes["q"].set(title="Mean Q-table, $b$ = 1", xlabel="Cooperating neighbors", ylabel="$Q$", xticks=range(5))
figure.savefig("lattice_q_learning.pdf")
print("Saved lattice_q_learning.pdf")
