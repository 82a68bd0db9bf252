"""The OSC port hears what is well formed, and outlives what is not."""

import math
import socket
import struct
import time
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pythonosc.osc_bundle_builder import OscBundleBuilder
from pythonosc.osc_message_builder import OscMessageBuilder, build_msg

from playground import PlaygroundError
from playground.live.osc import Address, ColourScale, Message, OscInput, parse_address

BUNDLE = b"#bundle\0" + bytes(8)
END = build_msg("/end").dgram


def packet(address, *values):
    return build_msg(address, list(values)).dgram


def send(port, *packets):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        for each in packets:
            sender.sendto(each, ("127.0.0.1", port))


def heard(*packets):
    """The messages, and the complaints."""
    told, messages, deadline = [], [], time.monotonic() + 60
    with closing(OscInput(parse_address("0"), told.append)) as port:
        send(port.address.port, *packets, END)
        while not messages or messages[-1].address != "/end":
            assert time.monotonic() < deadline
            messages += port.receive()
    return messages[:-1], told


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("9000", ("127.0.0.1", 9000)),
        (" :80 ", ("127.0.0.1", 80)),
        ("stage:1", ("stage", 1)),
        ("[::1]:2", ("::1", 2)),
    ],
)
def test_an_address_is_local_unless_it_names_a_host(text, address):
    assert parse_address(text) == Address(*address)


@pytest.mark.parametrize("text", ["", "stage", "70000", "-1", "²", "9" * 5000], ids=lambda text: text[:6])
def test_a_bad_address_is_refused(text):
    with pytest.raises(PlaygroundError, match="PORT or HOST:PORT"):
        parse_address(text)


def test_a_bundle_dated_next_year_is_heard_now():
    inner, outer = OscBundleBuilder(time.time() + 3e7), OscBundleBuilder(time.time() + 3e7)
    inner.add_content(build_msg("/b", ["two"]))
    outer.add_content(build_msg("/a", [0.5]))
    outer.add_content(inner.build())
    assert heard(outer.build().dgram) == ([Message("/a", [0.5]), Message("/b", ["two"])], [])


def colour_packet(address, rgba):
    builder = OscMessageBuilder(address)
    builder.add_arg(rgba, "r")
    return builder.build().dgram


def test_osc_s_own_colour_type_is_told_from_an_integer():
    messages, _ = heard(
        colour_packet("/a", 0xFF800040), colour_packet("/long", 0x0000FFFF), packet("/a", 255)
    )
    assert [each.values for each in messages] == [["#ff8000"], ["#0000ff"], [255]]


@pytest.mark.parametrize(
    ("sent", "colour"),
    [
        ([[255, 51, 0]], [1, 0.2, 0]),
        ([[255.0, 127.5, 0.0, 255.0]], [1, 0.5, 0]),
        ([[1, 0, 0]], [1, 0, 0]),
        ([[1.5, 0.5, 0.0, 255]], [1.5, 0.5, 0]),
        ([[3, 3, 3], [0, 0, 0], [1, 1, 1]], [1 / 255] * 3),
        ([[255, 0, 0], [1.0, 0.5, 0.0]], [1, 0.5, 0]),
        ([[math.inf, 0, 0], [1, 1, 1]], [1, 1, 1]),
        ([[255, 0]], [255, 0]),
        ([[255, "x", None]], [255, "x", None]),
        (["teal"], "teal"),
    ],
)
def test_a_colour_may_count_to_1_or_to_255(sent, colour):
    scale = ColourScale()
    assert [scale.scaled(each) for each in sent][-1] == colour


def test_malformed_packets_get_one_message(caplog):
    nested = END
    for _ in range(3000):
        nested = BUNDLE + struct.pack(">i", len(nested)) + nested
    bad = [b"", b"hello", b"/a", b"/\xff\0\0,\0\0\0", b"/a\0\0,i\0\0", BUNDLE + struct.pack(">i", -4), nested]
    messages, told = heard(*bad, b"/odd\0\0\0\0,?\0\0")
    assert (messages, told) == ([Message("/odd", [])], ["OSC: a packet that is not OSC was skipped"])
    assert not caplog.records


@given(st.sampled_from([b"", BUNDLE, b"/a\0\0,"]), st.binary(max_size=40))
def test_no_bytes_stop_it(start, rest):
    assert heard(start + rest, packet("/after", 1))[0][-1] == Message("/after", [1])


def test_a_busy_port_is_named():
    with closing(OscInput(parse_address("0"), print)) as first:
        with pytest.raises(PlaygroundError, match=f"cannot listen for OSC on {first.address}: .*in use"):
            OscInput(first.address, print)
        assert first.address.host == "127.0.0.1"
