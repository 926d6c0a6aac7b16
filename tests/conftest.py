import gc
import signal

from hypothesis import HealthCheck, settings

# The first example of a test may have to wait for the compiler.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A shell starts background jobs with Ctrl-C ignored, and some tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The compiler keeps millions of objects, which the garbage collector would walk again and again.
gc.set_threshold(20_000, 20, 100)
