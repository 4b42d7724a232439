"""The server's stated limits."""

SECONDS = 30.0  # of one request, unless the source is an endpoint, which has its own
WORKER_MEGABYTES = 2_048  # that a worker may take, beside the data
REQUEST_BYTES = 1_000_000
UPLOAD_SECONDS = 10.0
ANSWER_BYTES = 100_000_000
SHOWN_ROWS = 1_000  # of one ranking in the page
CHOICES = 50  # offered at once
PATIENCE = 1.0  # seconds of work, after which a request gives way to quick ones
SLOW_REQUESTS = 4  # that run at once
WAITING_REQUESTS = 256
