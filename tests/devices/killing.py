"""Killing a client of the stand-in at a chosen moment."""

import gc
import multiprocessing
import os
import signal
import time

import pytest

from qdca_braket.devices.remote import RemoteBackend
from tests.devices import machine


def run_until_killed(work, braket, moment, number):
    """Run `work` in a process that gets SIGKILL at that moment of its `number`-th submission."""
    if "fork" not in multiprocessing.get_all_start_methods():
        pytest.skip("the kill tests need fork")

    def kill():
        os.kill(child.pid, signal.SIGKILL)

    def kill_and_drop():
        kill()
        raise machine.Invalid("the request never arrived")

    def doomed():
        gc.disable()  # a collection would copy every page that the parent holds
        submit, calls = RemoteBackend.submit, []

        def submit_and_die(*arguments):
            calls.append(arguments)
            if (len(calls), moment) == (number, "before sending"):
                signal.raise_signal(signal.SIGKILL)
            handle = submit(*arguments)
            if (len(calls), moment) == (number, "answered"):
                signal.raise_signal(signal.SIGKILL)
            return handle

        RemoteBackend.submit = submit_and_die
        work()

    hooks = {
        "unseen by the service": ("create", kill_and_drop),
        "still on its way": ("create", lambda: (kill(), time.sleep(1))),
        "unanswered": ("created", kill),
        "while fetching": ("get", kill),
    }
    if moment in hooks:
        braket.at(hooks[moment][0], number, hooks[moment][1])
    child = multiprocessing.get_context("fork").Process(target=doomed)
    child.start()
    child.join(60)
    exit_code = child.exitcode
    child.kill()
    assert exit_code == -signal.SIGKILL
