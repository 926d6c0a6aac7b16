"""Max-Sum on factor graphs. It knows nothing of games or learners."""
