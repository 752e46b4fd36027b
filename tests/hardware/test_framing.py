import json
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.fuzzing import BUSES, TRICKY, converse, fuzz

from gibbsarm.firmware_bridge.calibration_files import load_calibration
from gibbsarm.firmware_bridge.drivers import DRIVERS
from gibbsarm.firmware_bridge.drivers.feetech import HOMING_OFFSET
from gibbsarm.firmware_bridge.drivers.lx16a import REPLY_LAYOUTS
from gibbsarm.firmware_bridge.emulator.framing import Frame, crc16, split_frames

INSTRUCTIONS = {
    "ping": 1,
    "read": 2,
    "write": 3,
    "reboot": 8,
    "sync_read": 0x82,
    "sync_write": 0x83,
}
payloads = st.lists(st.sampled_from(TRICKY), max_size=244).map(bytes)


@pytest.fixture
def packets(reference_data):
    return json.loads((reference_data / "golden-packets.json").read_text())


def as_request(bus, case):
    """The arguments of `Wire.exchange` for a reference packet."""
    request, width = case["request"], BUSES[bus][0].address_bytes
    parameters = b"".join(
        request[k].to_bytes(width, "little") for k in ("addr", "len") if k in request
    )
    parameters += bytes.fromhex(request.get("data", ""))
    ids = request.get("ids", [request.get("id")])
    if request["op"] == "sync_read":
        parameters += bytes(ids)
    for servo_id, value in zip(ids, request.get("values", []), strict=False):
        parameters += bytes([servo_id]) + value.to_bytes(request["len"], "little", signed=True)
    size = DRIVERS[bus].ping_reply_size if request["op"] == "ping" else request.get("len", 0)
    repliers = bytes(ids) if case["rx"] else b""
    return request.get("id", 254), INSTRUCTIONS[request["op"]], parameters, repliers, size


def check_fields(bus, address, error, data, decoded):
    family = DRIVERS[bus]
    assert error == decoded["error"]
    assert data == bytes.fromhex(decoded.get("data", data.hex()))
    table = bytes(address) + data
    registers = {
        "position": family.position,
        "decivolts": family.voltage,
        "celsius": family.temperature,
    }
    for name, register in (registers | {"offset": HOMING_OFFSET}).items():
        if name in decoded:
            assert register.of(table) == decoded[name]
    if "model" in decoded:
        assert int.from_bytes(data[:2], "little") == decoded["model"]
    if "major" in decoded:
        assert list(data) == [decoded["major"], decoded["minor"]]


@pytest.mark.parametrize(("bus", "key"), [("feetech", "feetech"), ("dynamixel", "dynamixel2")])
def test_the_reference_packets_whole_and_split_at_every_byte(packets, bus, key):
    assert len(packets[key]) > 20
    for case in packets[key]:
        request, decoded = as_request(bus, case), case.get("decoded", {})
        if "error" in decoded:
            decoded = {request[0]: decoded}
        expected = {int(i): fields for i, fields in decoded.items() if isinstance(fields, dict)}
        received = bytes.fromhex(case["rx"] or "")
        splits = [[received[:cut], received[cut:]] for cut in range(len(received))]
        for pieces in [*splits, [bytes([byte]) for byte in received]]:
            sent, replies = converse(
                BUSES[bus][0],
                [piece for piece in pieces if piece],
                *request,
                echoes="echo" in case["name"],
                timeout_s=5 if len(expected) == len(request[3]) else 0.15,
            )
            assert sent == bytes.fromhex(case["tx"]), case["name"]
            assert replies.keys() == expected.keys(), case["name"]
            for servo_id, (error, data) in replies.items():
                check_fields(bus, case["request"].get("addr", 0), error, data, expected[servo_id])


@pytest.mark.parametrize(("bus", "key"), [("feetech", "feetech"), ("dynamixel", "dynamixel2")])
def test_the_emulator_frames_the_reference_packets_alike(packets, bus, key):
    framing = BUSES[bus][1]
    assert crc16(b"123456789") == int(packets["crc16_of_ascii_123456789"], 16)
    for case in packets[key]:
        servo_id, instruction, parameters, *_ = as_request(bus, case)
        frames, _ = split_frames(framing, bytes.fromhex(case["tx"]))
        assert frames == [Frame(servo_id, bytes([instruction]) + parameters)]
        if "data" in case.get("decoded", {}):
            body = bytes([0x55, case["decoded"]["error"]]) + bytes.fromhex(case["decoded"]["data"])
            assert framing.pack(Frame(servo_id, body)) == bytes.fromhex(case["rx"])


def test_the_lx16a_reference_packets_whole_and_split_at_every_byte(packets):
    protocol, framing = BUSES["lx16a"]
    assert len(packets["lx16a"]) > 10
    for case in packets["lx16a"]:
        servo_id, command = case["request"]["id"], case["request"]["cmd"]
        parameters, received = (
            bytes.fromhex(case["request"]["data"]),
            bytes.fromhex(case["rx"] or ""),
        )
        assert framing.pack(Frame(servo_id, bytes([command]) + parameters)) == bytes.fromhex(
            case["tx"]
        )
        layout = struct.Struct(REPLY_LAYOUTS[command] if received else "")
        request = servo_id, command, parameters, b"\x01" if received else b"", layout.size
        for cut in range(len(received) or 1):
            pieces = [piece for piece in (received[:cut], received[cut:]) if piece]
            sent, replies = converse(protocol, pieces, *request)
            assert sent == bytes.fromhex(case["tx"]), case["name"]
            if received:
                assert (replies[1][0], *layout.unpack(replies[1][1])) == (
                    command,
                    *case["decoded"].values(),
                )
                assert framing.pack(Frame(1, bytes([command]) + replies[1][1])) == received


def test_angles_match_lerobots_degrees(packets, tmp_path):
    for case in packets["lerobot_feetech_normalisation"]:
        motor = {"id": 1, "homing_offset": -1000, **case}
        (tmp_path / "arm.json").write_text(json.dumps({"joint": motor}))
        angle_rad = load_calibration(tmp_path / "arm.json").servos[0].angle_rad(case["ticks"])
        # LeRobot divides a turn by 4095, where the encoder has 4096 steps.
        assert angle_rad * 57.29577951308232 * 4096 / 4095 == pytest.approx(case["degrees"])


@pytest.mark.parametrize("bus", BUSES)
@given(parameters=payloads, data=payloads, cut=st.integers(1, 300), echoes=st.booleans())
def test_the_compiled_framing_matches_the_plain_one(bus, parameters, data, cut, echoes):
    protocol, framing = BUSES[bus]
    request = framing.pack(Frame(7, b"\x02" + parameters))
    received = request * echoes + framing.pack(Frame(7, framing.reply_mark + b"\xa0" + data))
    pieces = [piece for piece in (received[:cut], received[cut:]) if piece]
    result = converse(protocol, pieces, 7, 2, parameters, b"\x07", len(data), echoes=echoes)
    assert result == (request, {7: (0xA0, data)})


def test_mangled_replies_parse_as_the_plain_framing_says():
    assert 500 < fuzz(seed=0, rounds=10_000) < 5000
