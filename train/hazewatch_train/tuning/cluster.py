"""KerasTuner's chief and workers."""

import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import grpc  # type: ignore[import-untyped]
from keras_tuner.src import protos
from keras_tuner.src.distribute import oracle_chief, oracle_client

from hazewatch.errors import HazewatchError
from hazewatch.hush import hushed
from hazewatch_train.messages import say
from hazewatch_train.tuning.addresses import Address
from hazewatch_train.tuning.oracle import Oracle
from hazewatch_train.tuning.trials import Worker

POLL_SECONDS = 0.2
FAREWELL_SECONDS = 30  # for workers to learn that the search is over
PATIENCE_SECONDS = 600  # of a worker; the chief may be reading photos, or measuring candidates


def serve(oracle: Oracle, address: Address) -> None:
    """KerasTuner's own `start_server` would share a port in use, and wait for ever for a dead worker."""
    servicer = oracle_chief.OracleServicer(oracle)
    with ThreadPoolExecutor(1) as thread:
        server = grpc.server(thread, options=[("grpc.so_reuseport", 0)])
        protos.get_service_grpc().add_OracleServicer_to_server(servicer, server)
        try:
            with hushed():
                server.add_insecure_port(str(address))
        except RuntimeError as error:
            raise HazewatchError(
                f"cannot listen on {address}; give a free port on an address of this machine"
            ) from error
        server.start()
        try:
            say(f"Listening on {address}. Start each worker with --join {address}")
            while time.monotonic() < oracle.deadline and not servicer.stop_triggered:
                time.sleep(POLL_SECONDS)
            last = time.monotonic() + FAREWELL_SECONDS
            while oracle.tuner_ids and time.monotonic() < last:
                time.sleep(POLL_SECONDS)
        finally:
            server.stop(grace=1).wait()


def join(worker: Worker, address: Address) -> None:
    name = os.environ.setdefault("KERASTUNER_TUNER_ID", f"{socket.gethostname()}-{os.getpid()}")
    os.environ["KERASTUNER_ORACLE_IP"], os.environ["KERASTUNER_ORACLE_PORT"] = (
        address.bracketed,
        str(address.port),
    )
    os.environ["no_grpc_proxy"] = address.host  # noqa: SIM112 (gRPC would go through any `https_proxy`)
    oracle_client.TIMEOUT = PATIENCE_SECONDS
    say(f"Waiting for trials from {address}, as {name}")
    try:
        worker.work(oracle_client.OracleClient(None), name)
    except grpc.RpcError as error:
        raise HazewatchError(
            f"lost the chief at {address} ({error.code().name}); start it, then this worker"
        ) from error
