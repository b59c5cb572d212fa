import json
import random
import tracemalloc
from pathlib import Path

import msgpack
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.reader import make_reader

from geofriends.msgs import wire
from geofriends.msgs.errors import UserError
from geofriends.msgs.game import Action
from geofriends.msgs.log import writer as writer_module
from geofriends.msgs.log.causal import CausalOrder
from geofriends.msgs.log.reader import Log
from geofriends.msgs.log.writer import LogWriter
from geofriends.msgs.message import Custom, Header, Heard

FORMAT_1 = Path(__file__).with_name("format_1.mcap")


def packet(seq, sender="/a", causes=(), time_ns=0):
    message = Action(frame=seq, move="jump", header=Header(sender, seq, time_ns, causes))
    return wire.Packet("/circle/action", wire.encode(message), message, message.header)


def write(path, count, flush_every=10):
    writer = LogWriter(path)
    for seq in range(1, count + 1):
        writer.write(packet(seq))
        if seq % flush_every == 0:
            writer.flush()
    writer.close()
    return path


def test_a_log_of_format_1_opens_whole():
    log = Log(FORMAT_1)
    packets = list(log)
    with FORMAT_1.open("rb") as file:
        assert len(packets) == make_reader(file).get_summary().statistics.message_count
    assert (log.cut, log.metadata["geofriends"]["format_version"]) == (False, "1")
    assert not any(isinstance(each.message, Custom) for each in packets)
    (result,) = (each.message for each in packets if each.topic == "/result")
    assert result.completed
    assert [each.message.frame for each in packets if each.topic == "/state"] == list(range(result.frame + 1))


def test_the_mcap_library_reads_it_with_a_schema_for_each_topic():
    with FORMAT_1.open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        metadata = {record.name: record.metadata for record in reader.iter_metadata()}
        for schema, channel, message in reader.iter_messages():
            assert (channel.message_encoding, schema.encoding) == ("msgpack", "jsonschema")
            fields = json.loads(schema.data)["$defs"][schema.name]["properties"]
            assert msgpack.unpackb(message.data).keys() == fields.keys()
    assert metadata["parameters:/simulator"]["seed"] == "0"
    assert "pymunk" in metadata["versions"]


def test_a_log_cut_at_any_byte_gives_its_whole_records_and_says_so(tmp_path):
    data, counts = write(tmp_path / "whole.mcap", 30).read_bytes(), []
    for size in [*range(0, len(data), 7), len(data) - 1]:
        (tmp_path / "cut.mcap").write_bytes(data[:size])
        log = Log(tmp_path / "cut.mcap")
        frames = [each.message.frame for each in log]
        assert log.cut
        assert frames == list(range(1, len(frames) + 1))
        counts.append(len(frames))
    assert counts == sorted(counts)
    assert set(counts) == {0, 10, 20, 30}


def test_damage_is_an_error_and_never_a_wrong_message(tmp_path):
    data, dice = write(tmp_path / "whole.mcap", 30).read_bytes(), random.Random(0)
    for _ in range(200):
        damaged = bytearray(data)
        damaged[dice.randrange(len(data))] ^= 0xFF
        (tmp_path / "bad.mcap").write_bytes(damaged)
        try:
            read = [each.message for each in Log(tmp_path / "bad.mcap")]
        except UserError as error:
            assert "bad.mcap" in str(error)
        else:
            assert all(message == packet(message.frame).message for message in read)


def test_a_later_format_is_refused_with_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setattr(writer_module, "FORMAT_VERSION", 2)
    with pytest.raises(UserError, match="format 2; upgrade geofriends"):
        Log(write(tmp_path / "new.mcap", 1))


def test_memory_does_not_grow_with_the_log(tmp_path):
    def peak(count):
        tracemalloc.start()
        assert sum(1 for _ in Log(write(tmp_path / f"{count}.mcap", count, flush_every=500))) == count
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(20_000) < 1.5 * peak(2_000)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.sampled_from("abc"), min_size=2, max_size=30), st.randoms(use_true_random=False))
def test_causes_come_first_whatever_the_arrival_order_and_the_clocks(senders, dice):
    chain = []
    for sender in senders:
        causes = tuple(Heard(last.header.sender, last.topic, last.header.seq) for last in chain[-1:])
        seq = 1 + sum(each.header.sender == sender for each in chain)
        chain.append(packet(seq, sender, causes, dice.randrange(1000)))
    queues = {sender: [each for each in chain if each.header.sender == sender] for sender in senders}
    order, released = CausalOrder(), []
    for sender in dice.sample(senders, len(senders)):
        order.add(queues[sender].pop(0), now=1)
        released += order.release(give_up_before=0)
    assert released == chain


@pytest.mark.parametrize("extra", [0, 1, 70_000])
def test_a_log_that_ends_in_zeros_opens_as_a_cut_one_does(tmp_path, extra):
    data = write(tmp_path / "whole.mcap", 30).read_bytes()

    def frames(content):
        (tmp_path / "cut.mcap").write_bytes(content)
        log = Log(tmp_path / "cut.mcap")
        read = [each.message.frame for each in log]
        assert log.cut
        return read

    for size in range(0, len(data), 3 if extra == 0 else 17):
        zeroed = data[:size].ljust(len(data) + extra, b"\0")
        same = len(data) - len(data[size:].lstrip(b"\0"))  # zeros that belong there are no loss
        assert frames(zeroed) == frames(data[:same]), size


def test_zeros_in_the_middle_are_damage(tmp_path):
    path = write(tmp_path / "bad.mcap", 30)
    data = path.read_bytes()
    with path.open("rb") as file:
        chunk = make_reader(file).get_summary().chunk_indexes[1]
    for start in (chunk.chunk_start_offset, chunk.chunk_start_offset + chunk.chunk_length - 40):
        for tail in (b"", bytes(100)):
            path.write_bytes(data[:start] + bytes(30) + data[start + 30 :] + tail)
            with pytest.raises(UserError, match="is damaged"):
                list(Log(path))


def test_at_the_end_an_effect_is_kept_only_if_its_cause_came_or_preceded_the_recording():
    def finished(*packets):
        order = CausalOrder()
        for each in packets:
            order.add(each, now=0)
        return [(each.header.sender, each.header.seq) for each in order.finish()]

    def after(sender, seq):
        return (Heard(sender, "/circle/action", seq),)

    orphan = packet(1, "/b", after("/a", 2))
    assert finished(packet(1), orphan, packet(1, "/c", after("/b", 1))) == [("/a", 1)]
    assert finished(orphan) == []
    assert finished(packet(3), orphan) == [("/a", 3), ("/b", 1)]
