"""A broker that demands TLS and SASL."""

import json

import pytest
import trustme
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)

from deploy.kafka.broker import Broker, free_port
from tests.support.app import App
from tests.support.commands import wait_for, write_lines

PASSWORD, WRONG = "s3cret-0f-the-app", "n0t-the-s3cret"
_MODULE = "org.apache.kafka.common.security"
_PLAIN = f'{_MODULE}.plain.PlainLoginModule required user_app="{PASSWORD}";'
_SCRAM = f"{_MODULE}.scram.ScramLoginModule required;"


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    """One listener takes SASL over TLS, and another a client's certificate."""
    folder, authority = tmp_path_factory.mktemp("secured"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    for name in ("broker", "client"):
        certificate = authority.issue_cert("127.0.0.1")
        key = load_pem_private_key(certificate.private_key_pem.bytes(), None)
        pkcs8 = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        (folder / f"{name}.pem").write_bytes(pkcs8 + certificate.cert_chain_pems[0].bytes())
    scram = [f"--add-scram=SCRAM-SHA-{bits}=[name=app,password={PASSWORD}]" for bits in (256, 512)]
    broker = Broker(folder, format_options=scram)
    broker.mutual = f"127.0.0.1:{free_port()}"
    broker.properties |= {
        "listeners": broker.properties["listeners"].replace("PLAINTEXT", "SASL_SSL")
        + f",SSL://{broker.mutual}",
        "inter.broker.listener.name": "SSL",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
        "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": _PLAIN,
        "listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config": _SCRAM,
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": _SCRAM,
        "listener.name.ssl.ssl.client.auth": "required",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "broker.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "ca.pem",
    }
    with broker:
        yield broker


def app_on(broker, folder, mechanism):
    ca, own = str(broker.folder / "ca.pem"), str(broker.folder / "client.pem")
    client = {"bootstrap.servers": broker.mutual, "security.protocol": "SSL", "ssl.ca.location": ca}
    client |= {"ssl.certificate.location": own, "ssl.key.location": own}
    if mechanism == "certificate":
        return App(broker.mutual, folder, client, ssl_ca_file=ca, ssl_certificate_file=own)
    sasl = {"sasl_mechanism": mechanism, "sasl_username": "app", "sasl_password": PASSWORD}
    return App(broker.address, folder, client, ssl_ca_file=ca, **sasl)


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512", "certificate"])
def test_one_set_of_settings_serves_every_command(secured, tmp_path, mechanism):
    app = app_on(secured, tmp_path, mechanism)
    log = write_lines(tmp_path / "log.jsonl", [{"user_id": "u", "time": 0, "topics": ["A"]}])
    try:
        worker = app.worker(log_level="debug").ready()
        done = [
            app.command("replay", log, "--wait"),
            app.command("redrive"),
            app.command("tail", "profile-updates", "--json", "--from-start", "--until-end"),
        ]
        assert json.loads(done[-1].stdout.splitlines()[-1])["events"] == 1
        said = [worker.log, worker.get("/metrics")[1], *(one.stdout + one.stderr for one in done)]
        assert not any(PASSWORD in text for text in said)
    finally:
        app.close()


def test_a_refused_client_gets_the_cause_and_no_secret(secured, tmp_path):
    app = app_on(secured, tmp_path, "SCRAM-SHA-256")
    line = app.refusal("worker", "--state", tmp_path, sasl_password=WRONG)
    assert "authentication" in line.lower() and WRONG not in line
    assert "certificate" in app.refusal("tail", "items", ssl_ca_file="")


def test_a_worker_whose_broker_is_gone_turns_unhealthy_and_exits(secured, tmp_path):
    app = app_on(secured, tmp_path, "SCRAM-SHA-256")
    try:
        worker = app.worker(give_up_after="8s").ready()
        secured.stop()  # this is the module's last test
        wait_for(lambda: worker.get("/health")[0] == 503)
        assert worker.process.wait(60) == 1
        assert secured.address in worker.log.splitlines()[-1]
    finally:
        app.close()
