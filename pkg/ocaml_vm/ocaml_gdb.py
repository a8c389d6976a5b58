"""GDB's `ocaml` commands. `make debug` loads this file.

The firmware's ELF file says what the VM keeps where (crates/compiler/src/monitor/source.rs) and
which line each position comes from (crates/image/src/source_map.rs). The VM does the stopping, and
calls `ocaml_vm_event` (crates/vm/src/monitor/debugger.rs), so one hardware breakpoint serves all.
A second one, at the gate, first moves the program to the interpreter that can stop.
"""

from __future__ import annotations

import bisect
import re
import struct
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

import gdb

FREE, BREAKPOINTS, STEP = range(3)
STOPPED, UNCAUGHT = range(1, 3)
HALT = 0
CALLED, RAISED, CAUGHT, RESOLVED, OMITTED = range(5)

CLOSURE, OBJECT, SEGMENT, FORWARD, ABSTRACT, STRING, FLOAT, FLOAT_ARRAY, CUSTOM = range(247, 256)
SINGLE, SINGLES = 3, 4  # Kinds of custom block.
KINDS = {
    CLOSURE: "closures",
    OBJECT: "objects",
    SEGMENT: "continuations",
    ABSTRACT: "custom blocks",
    STRING: "strings",
    FLOAT: "floats",
    FLOAT_ARRAY: "float arrays",
    CUSTOM: "custom blocks",
}

# How much of a value or a stack is shown.
DEPTH, ITEMS, CHARACTERS, FRAMES = 5, 20, 200, 100


@dataclass(frozen=True)
class Location:
    function: str
    file: str
    line: int
    inlined_at: int

    def __str__(self) -> str:
        return f"{self.function} at {self.file}:{self.line}" if self.file else self.function


class Firmware:
    """What the compiler left in the ELF file."""

    def __init__(self, path: str, sections: str) -> None:
        data = Path(path).read_bytes()
        found = {
            name: data[int(offset, 16) :][: int(end, 16) - int(start, 16)]
            for start, end, offset, name in re.findall(
                r"(\w+)->(\w+) at (\w+): \.ocaml_(\w+)", sections
            )
        }
        if "layout" not in found:
            raise gdb.GdbError("This firmware was built with OCAML_BACKTRACE = none.")
        rows = (line.split() for line in found["layout"].decode().splitlines())
        self.layout = {name: int(number) for name, number in rows}
        self.functions = {start for (start,) in struct.iter_unpack("<I", found["functions"])}
        self.gates = {
            int.from_bytes(address, "little"): register.decode().lstrip("%")
            for address, register in re.findall(rb"(?s)(.{4})(.*?)\0", found.get("gates", b""))
        }
        if self.layout["polls"] and not self.gates:
            raise gdb.GdbError("The linker has dropped .ocaml_gates. GNU ld keeps it from 2.36 on.")
        self.table = found["sites"]
        numbers = self.numbers(int.from_bytes(self.table[4:8], "little"))
        self.starts, self.locations = [0], [0]
        for distance, location in zip(numbers, numbers):
            self.starts.append(self.starts[-1] + distance)
            self.locations.append(location)

    def numbers(self, offset: int) -> Iterator[int]:
        number = shift = 0
        for byte in memoryview(self.table)[offset:]:
            number, shift = number | (byte & 127) << shift, shift + 7
            if byte < 128:
                yield number
                number = shift = 0

    def text(self, offset: int) -> str:
        length = next(self.numbers(offset))
        start = offset + max(1, (length.bit_length() + 6) // 7)
        return self.table[start : start + length].decode(errors="replace")

    def chain(self, offset: int) -> Iterator[Location]:
        """A location, and then the calls that it was inlined for."""
        while offset:
            scope, line, _, _, offset = islice(self.numbers(offset), 5)
            function, file = islice(self.numbers(scope), 2)
            yield Location(self.text(function), self.text(file), line, offset)

    def at(self, position: int) -> list[Location]:
        index = bisect.bisect_right(self.starts, position) - 1
        return list(self.chain(self.locations[index])) if position >= 0 else []

    def positions(self, wanted: str) -> dict[int, Location]:
        """The first instruction of each copy of a function, or of a line."""
        file, _, line = wanted.rpartition(":")

        def matches(location: Location) -> bool:
            if line.isdigit():
                return location.line == int(line) and f"/{location.file}".endswith(f"/{file}")
            return f".{location.function}".endswith(f".{wanted}")

        functions = sorted(self.functions)
        copies: dict[tuple[int, str, int], tuple[int, Location]] = {}
        for position in sorted({*self.starts, *functions}):
            for location in filter(matches, self.at(position)):
                host = bisect.bisect_right(functions, position)
                copy = (host, location.function, location.inlined_at)
                copies.setdefault(copy, (position, location))
        return dict(copies.values())


@lru_cache(maxsize=1)
def read_firmware(path: str, sections: str, _modified: float) -> Firmware:
    return Firmware(path, sections)


def firmware() -> Firmware:
    path = gdb.selected_inferior().progspace.filename
    if path is None:
        raise gdb.GdbError("GDB has no firmware file.")
    sections = gdb.execute("maintenance info sections", to_string=True)
    return read_firmware(path, sections, Path(path).stat().st_mtime)


def read(pointer: int, length: int) -> bytes:
    return gdb.selected_inferior().read_memory(pointer, length).tobytes() if length else b""


def number_at(pointer: int, length: int = 4) -> int:
    return int.from_bytes(read(pointer, length), "little")


def evaluate(expression: str) -> int:
    """Reads C, whatever the language of the code that has stopped."""
    language = gdb.parameter("language")
    gdb.execute("set language c", to_string=True)
    try:
        return int(gdb.parse_and_eval(f"(unsigned long) ({expression})"))
    finally:
        gdb.execute(f"set language {language}", to_string=True)


class Vm:
    """The program in the target. Its addresses count from `origin`, which is 0 on a device."""

    def __init__(self) -> None:
        self.firmware = firmware()
        self.layout = self.firmware.layout
        width = self.layout["pointer_bytes"]
        self.runtime = gdb.selected_inferior().pid and number_at(evaluate("&OCAML_VM"), width)
        try:
            self.origin = number_at(self.runtime + self.layout["memory"], 8) if width == 8 else 0
            self.entry = self.word(self["image"] + self.layout["entry"])
        except gdb.MemoryError:
            self.entry = 0
        # Before start-up has cleared it, the pointer is whatever the RAM held.
        if not self.runtime or not self.entry or self["stack_base"] >= self["heap_end"]:
            raise NotRunning("The OCaml program is not running.")

    def __getitem__(self, field: str) -> int:
        return number_at(self.runtime + self.layout[field])

    def store(self, field: str, words: list[int]) -> None:
        data = struct.pack(f"<{len(words)}I", *words)
        gdb.selected_inferior().write_memory(self.runtime + self.layout[field], data)

    def bytes(self, address: int, length: int) -> bytes:
        return read(self.origin + address, length)

    def word(self, address: int, length: int = 4) -> int:
        return number_at(self.origin + address, length)

    def pacer_tables(self) -> int:
        """Their address, or 0 if the collector has no short pauses."""
        return self.layout["pacer"] and self["pacer"]

    def frames(self) -> Iterator[tuple[int, int, int | None]]:
        """The position, the base and the address of the mask of each frame, the innermost first."""
        address, base, bottom = self["pc"], self["frame"], self["stack_base"]
        mask = address - 3 if address - self.entry in self.firmware.functions else None
        while base > bottom:
            yield address - self.entry, base, mask
            link = self.word(base - 4)
            # The collector's watermark takes the place of one return address, and keeps it.
            if self.pacer_tables() and link == self.pacer_tables() + 4:
                link = self.word(link + 4)
            address, mask = link - 1, link - 4
            base -= 4 * max(1, self.word(link - 1, 1))

    def live_slots(self, mask: int) -> Iterator[int]:
        bits, first, entry = self.word(mask, 2), 0, 0
        if bits >> 15:
            entry = self.word(self["image"] + self.layout["masks"]) + 2 * (bits & 0x7FFF)
            bits = self.word(entry, 2)
        while True:
            yield from (first + slot for slot in range(15) if bits >> slot & 1)
            if not bits >> 15:
                return
            first, entry = first + 15, entry + 2
            bits = self.word(entry, 2)

    def raised_through(self) -> list[Location]:
        """The frames that the last exception has left."""
        count = min(number_at(self.runtime + self.layout["length"]), self.layout["most_entries"])
        frames: list[Location] = []
        entries = read(self.runtime + self.layout["entries"], 4 * count)
        for (entry,) in struct.iter_unpack("<I", entries):
            kind, number = entry & 15, entry >> 4
            if kind in (CALLED, RAISED):
                chain = self.firmware.at(number)
                is_passed_on = kind == RAISED and frames and chain and not chain[0].file
                frames += chain[1:] if is_passed_on else chain
            elif kind == OMITTED:
                frames.append(Location(f"({number} calls left out)", "", 0, 0))
            elif kind == CAUGHT:
                del frames[len(frames) - max(0, len(self.firmware.at(number)) - 1) :]
            elif kind == RESOLVED:
                frames.append(next(self.firmware.chain(number >> 1)))
        return frames

    def is_uncaught(self) -> bool:
        return bool(number_at(self.runtime + self.layout["is_final"], 1))

    def tag(self, value: int) -> int | None:
        return None if value & 1 or not value else self.word(value - 4, 1)

    def fields(self, block: int) -> list[int]:
        count = min(self.word(block - 4) >> 10, ITEMS + 1)
        return list(struct.unpack(f"<{count}I", self.bytes(block, 4 * count)))

    def string(self, block: int) -> str:
        length = (self.word(block - 4) >> 8) - 1
        text = "".join(
            "\\" * (byte in b'"\\') + chr(byte) if 32 <= byte < 127 else f"\\{byte:03}"
            for byte in self.bytes(block, min(length, CHARACTERS))
        )
        return text + "..." * (length > CHARACTERS)

    def constructor(self, value: int) -> str | None:
        """The name of an exception's constructor."""
        is_one = self.tag(value) == OBJECT and self.tag(self.word(value)) == STRING
        return self.string(self.word(value)) if is_one else None

    def list_items(self, value: int) -> list[int] | None:
        """Values have no types, so a list is two or more pairs in a chain that ends in 0."""
        items: list[int] = []
        while len(items) <= ITEMS and self.tag(value) == 0 and len(cell := self.fields(value)) == 2:
            items.append(cell[0])
            value = cell[1]
        return items if len(items) > ITEMS or len(items) > 1 and value == 1 else None

    def show(self, value: int, depth: int = DEPTH) -> str:
        try:
            return self.describe(value, depth)
        except (gdb.MemoryError, struct.error):
            return f"<no value at {value:#x}>"

    def describe(self, value: int, depth: int) -> str:
        def listed(items: list[int], separator: str) -> str:
            shown = [self.show(item, depth - 1) for item in items[:ITEMS]]
            return separator.join(shown + ["..."] * (len(items) > ITEMS))

        tag = self.tag(value)
        if tag is None:
            return str((value ^ 1 << 31) - (1 << 31) >> 1) if value else "_"
        if tag == STRING:
            return f'"{self.string(value)}"'
        if tag in (FLOAT, FLOAT_ARRAY):
            count = self.word(value - 4) >> 11
            floats = struct.iter_unpack("<d", self.bytes(value, 8 * min(count, ITEMS)))
            text = "; ".join([repr(x) for (x,) in floats] + ["..."] * (count > ITEMS))
            return text if tag == FLOAT else f"[|{text}|]"
        if tag == CLOSURE:
            names = [frame.function for frame in self.firmware.at(self.word(value) - self.entry)]
            return f"<fun {names[-1]}>" if names else "<fun>"
        if tag == CUSTOM and (kind := self.word(value) >> 1) < 3:
            digits = self.bytes(value + 4, 8 if kind == 2 else 4)
            return str(int.from_bytes(digits, "little", signed=True)) + "lnL"[kind]
        if tag == CUSTOM and kind in (SINGLE, SINGLES):
            count = (self.word(value - 4) >> 10) - 1
            singles = struct.iter_unpack("<f", self.bytes(value + 4, 4 * min(count, ITEMS)))
            text = "; ".join([f"{x:.9g}" for (x,) in singles] + ["..."] * (count > ITEMS))
            return text if kind == SINGLE else f"[|{text}|]"
        if tag in KINDS:
            return self.constructor(value) or f"<{KINDS[tag][:-1]}>"
        if depth == 0:
            return f"<{value:#x}>"
        fields = self.fields(value)
        if tag == 0 and fields and (name := self.constructor(fields[0])):
            return f"{name}({listed(fields[1:], ', ')})"
        if items := self.list_items(value):
            return f"[{listed(items, '; ')}]"
        return f"{f'#{tag}' if tag else ''}({listed(fields, ', ')})"


class NotRunning(gdb.GdbError):
    pass


class Gate(gdb.Breakpoint):
    """Where the quick interpreter has an opcode in `register`. A false `Halt` makes it hand over."""

    def __init__(self, address: int, register: str) -> None:
        super().__init__(f"*{address:#x}", internal=True)
        self.register = register
        self.enabled = False

    def stop(self) -> bool:
        vm = Vm()
        if vm["mode"] != STEP:
            stops().arm(vm)
        evaluate(f"${self.register} = {HALT}")
        return False


class Stops(gdb.Breakpoint):
    """The breakpoint for the VM's events, and what the user wants to stop at."""

    def __init__(self) -> None:
        super().__init__("*ocaml_vm_event", internal=True)
        self.silent = True
        self.positions: dict[str, dict[int, Location]] = {}
        self.catches = False
        self.gates = [Gate(*gate) for gate in firmware().gates.items()]

    def open_gates(self, are_open: bool) -> None:
        for gate in self.gates:
            gate.enabled = are_open

    def all_positions(self) -> dict[int, Location]:
        return dict(pair for some in self.positions.values() for pair in some.items())

    def arm(self, vm: Vm) -> None:
        wanted = list(self.all_positions())
        vm.store("breakpoints", wanted + [0] * (vm.layout["most_breakpoints"] - len(wanted)))
        vm.store("mode", [BREAKPOINTS if wanted else FREE])

    def stop(self) -> bool:
        vm = Vm()
        event, is_stepping = vm["event"], vm["mode"] == STEP
        self.arm(vm)
        if event == STOPPED and not is_stepping:
            print(f"OCaml breakpoint, {self.all_positions().get(vm['pc'] - vm.entry)}")
        elif event == UNCAUGHT and self.catches:
            print(f"Uncaught exception {vm.show(vm['exception'])}")
        return event == STOPPED or event == UNCAUGHT and self.catches


@lru_cache(maxsize=1)
def stops() -> Stops:
    firmware()
    return Stops()


def rearm() -> None:
    """A program that has yet to start gets its breakpoints when it does."""
    stops().open_gates(bool(stops().positions))
    try:
        stops().arm(Vm())
    except NotRunning:
        pass


def settled() -> Vm:
    """The program, run on to its next instruction if GDB stopped it within one."""
    vm = Vm()
    if not vm["frame"]:
        if not vm.layout["polls"]:
            raise gdb.GdbError("To stop between primitives, build with OCAML_BACKTRACE = names.")
        stops().open_gates(True)
        vm.store("mode", [STEP])
        gdb.execute("continue", to_string=True)
        rearm()
    return Vm()


def command(name: str) -> Callable[[Callable[[str], None]], None]:
    def register(action: Callable[[str], None]) -> None:
        class Command(gdb.Command):
            __doc__ = action.__doc__

            def invoke(self, argument: str, from_tty: bool) -> None:
                try:
                    action(argument.strip())
                except gdb.error as error:
                    raise gdb.GdbError(str(error)) from error

        Command(f"ocaml {name}", gdb.COMMAND_USER)

    return register


class Prefix(gdb.Command):
    """Looks into the OCaml program."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        gdb.execute("help ocaml")


Prefix("ocaml", gdb.COMMAND_USER, gdb.COMPLETE_NONE, True)


@command("backtrace")
def backtrace(argument: str) -> None:
    """Shows the OCaml calls. With `full`, also the values that each frame still needs."""
    if argument not in ("", "full"):
        raise gdb.GdbError("Usage: ocaml backtrace [full]")
    vm = settled()
    if vm.is_uncaught():
        for number, location in enumerate(vm.raised_through()):
            print(f"#{number:<2} {location}")
        return
    number = 0
    for position, base, mask in vm.frames():
        if number >= FRAMES:
            print("(and more calls)")
            return
        for location in vm.firmware.at(position):
            print(f"#{number:<2} {location}")
            number += 1
        for slot in vm.live_slots(mask) if argument and mask else ():
            value = vm.word(base + 4 * slot)
            print(f"      slot {slot} ({value:#x}) = {vm.show(value)}")


@command("print")
def print_value(argument: str) -> None:
    """Shows the OCaml value of a word, such as an address, a register or a C variable."""
    if not argument:
        raise gdb.GdbError("Usage: ocaml print EXPRESSION")
    print(Vm().show(evaluate(argument) & 0xFFFFFFFF))


@command("heap")
def heap(_: str) -> None:
    """Sums up the program's memory. Nothing is collected, so the heap may hold garbage."""
    vm = settled()
    bottom, start, end = vm["stack_base"], vm["room"] + vm["margin"], vm["heap_end"]
    data, at = vm.bytes(start, end - start), 0
    blocks: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    while at < len(data):
        (header,) = struct.unpack_from("<I", data, at)
        kind = KINDS.get(header & 255, "records, variants, arrays")
        size = 4 + 4 * (header + 0x300 >> 10)
        # With short pauses, an abstract block is a hole.
        if header & 255 != ABSTRACT or not vm.pacer_tables():
            blocks[kind] += 1
            sizes[kind] += size
        at += size
    taken, stack = sum(sizes.values()), vm["frame"] + vm["least_margin"] - bottom
    peak_stack = max(stack, vm["highest_frame"] + vm["least_margin"] - bottom)
    print(f"OCaml memory: {end - bottom} bytes")
    print(f"  heap: {taken}" + f" (peak {vm['peak_heap']})" * bool(vm["peak_heap"]))
    print(f"  stack: {stack} (peak {peak_stack})")
    print(f"  free: {max(0, end - bottom - taken - stack)}")
    print(f"  collections: {vm['minor_collections']} minor, {vm['full_collections']} full")
    for kind, size in sizes.most_common():
        print(f"  {kind}: {blocks[kind]} blocks, {size} bytes")


@command("break")
def add_breakpoint(argument: str) -> None:
    """Stops at an OCaml function, such as Main.scale or just scale, or at FILE:LINE."""
    if not argument:
        print("\n".join(stops().positions) or "No OCaml breakpoints.")
        return
    layout, positions = firmware().layout, firmware().positions(argument)
    if not layout["polls"]:
        raise gdb.GdbError("To stop in OCaml code, build with OCAML_BACKTRACE = names.")
    if not positions:
        raise gdb.GdbError(f"The image has no code for {argument}: see `ocaml-riot dump`.")
    if len({*positions, *stops().all_positions()}) > layout["most_breakpoints"]:
        raise gdb.GdbError(
            f"{argument} is in {len(positions)} places, and the VM can stop at "
            f"{layout['most_breakpoints']} in all. Try `ocaml delete`, or "
            "OCAML_FLAGS = --disable inline."
        )
    stops().positions[argument] = positions
    rearm()
    print(f"OCaml breakpoint at {argument}" + f" ({len(positions)} places)" * (len(positions) > 1))


@command("catch")
def catch(_: str) -> None:
    """Stops on an uncaught exception, before the exit handlers run."""
    stops().catches = True


@command("delete")
def delete(argument: str) -> None:
    """Removes one OCaml breakpoint, or all of them and `ocaml catch`."""
    if not argument:
        stops().positions.clear()
        stops().catches = False
    elif stops().positions.pop(argument, None) is None:
        raise gdb.GdbError(f"There is no OCaml breakpoint at {argument}.")
    rearm()
