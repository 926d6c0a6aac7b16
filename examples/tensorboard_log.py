"""Log training to TensorBoard. Run `pip install tensorboardX tensorboard` first, then `tensorboard --logdir runs`."""

from tensorboardX import SummaryWriter  # PyTorch's SummaryWriter works the same way

from netgames_agents import IndependentQ, evaluate, train
from netgames_env import netgames_v0

env = netgames_v0.parallel_env(game="stag_hunt", network="small_world", n_agents=200)
learner = IndependentQ(env, seed=0)

with SummaryWriter("runs/stag_hunt") as writer:

    def log(step, stats):
        writer.add_scalar("payoff/played", stats.payoff, step)
        writer.add_scalar("payoff/greedy", evaluate(env, learner).payoff, step)
        for action, share in zip(env.description.actions, stats.action_shares, strict=True):
            writer.add_scalar(f"share/{action}", share, step)

    train(env, learner, steps=2_000, seed=0, callback=log, at=range(100, 2_001, 100))

print(f"Logged {learner.steps:,} steps to {writer.logdir}")
