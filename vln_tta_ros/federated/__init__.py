"""Federated training and averaging, as one Flower app.

Importing this package sets three FLWR_ variables, which stop Flower from contacting outside hosts.
"""

import os

# Flower contacts outside hosts unless told so before it is imported. Its processes inherit these.
os.environ["FLWR_TELEMETRY_ENABLED"] = "0"
os.environ["FLWR_DISABLE_UPDATE_CHECK"] = "1"
os.environ["FLWR_DISABLE_RUNTIME_DEPENDENCY_INSTALLATION"] = "1"
