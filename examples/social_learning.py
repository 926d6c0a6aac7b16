"""Hao and Leung's (2013) hardest game: only learners that see their partners' actions find its optimum."""

from netgames_agents import IndividualActionLearner, JointActionLearner, evaluate, train
from netgames_env import netgames_v0

envs = netgames_v0.vector_env(
    num_envs=20, game="fully_stochastic_climbing", network="complete", interaction="matching", n_agents=100
)

for make in (IndividualActionLearner, JointActionLearner):
    learner = make(envs, observed=5, seed=0)
    train(envs, learner, steps=2_500, seed=0)
    score = evaluate(envs, learner)
    print(f"{make.__name__}: {(score.payoff > 0.95 * score.optimum).sum()} of 20 runs reach the optimum")
