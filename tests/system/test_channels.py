"""The scenarios over the real servers, and a question and its answer over each channel under each driver."""

from contextlib import closing

import pytest
import test_channel_scenarios as shared
from support.channels.email import EmailService
from support.channels.ntfy import NtfyService

REAL = {"ntfy": NtfyService, "email": EmailService}
EVERY = REAL | shared.STAND_INS
DRIVERS = ("daemon", "systemd", "on-demand", "cron")


@pytest.fixture
def service(request, holon, tmp_path):
    with closing(EVERY[request.param](tmp_path)) as service:
        yield service
        holon.close()


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize("service", EVERY, indirect=True)
def test_a_question_goes_out_and_its_answer_comes_back(holon, model, service, driver, request):
    if driver != "daemon":
        request.getfixturevalue("cron" if driver == "cron" else "systemd")
    shared.test_a_question_goes_out_and_its_answer_comes_back(holon, model, service, driver, request)


@pytest.mark.parametrize(
    "scenario",
    [
        shared.test_a_reply_answers_its_own_question_and_no_other,
        shared.test_an_approval_shows_its_command_and_is_settled_once,
        shared.test_a_prompt_with_files_gets_its_reply_in_the_same_thread,
        shared.test_talk_goes_on_in_the_thread_of_a_settled_question,
        shared.test_a_long_reply_is_fitted_to_the_service,
    ],
)
@pytest.mark.parametrize("service", REAL, indirect=True)
def test_the_scenarios(holon, model, service, scenario):
    scenario(holon, model, service)
