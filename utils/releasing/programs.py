"""Builds the programs of a release for one host."""

from pathlib import Path

from harness.cache import update_text
from harness.tools import ROOT
from releasing import profiled, upstream
from releasing.hosts import DEBIAN_LIBRARIES, Host
from releasing.launcher import HOT_LIST, object_name
from releasing.links import Link, Steps, build_inputs
from releasing.steps import configure

OURS = ["clang", "bisheng", "llvm-profdata"]
# What is part of bin/clang, or a link to it, on Linux.
OURS_ON_WINDOWS = ["bisheng-alias", "clangd", "clang-tidy"]


def _upstream_tools(everyday: Path) -> list[str]:
    return sorted({file.resolve().name for file in (everyday / "bin").iterdir()
                   if file.resolve().is_relative_to(upstream.DEBIAN)})


def _replaced_objects(host: Host, everyday: Path) -> list[str]:
    """Upstream's own builds of LLVM's patched files, which no link is likely to take."""
    patched = everyday / "patched"
    objects = [(host.folder / "upstream" / file.relative_to(patched / "llvm").parent, file.name)
               for file in patched.glob("llvm/**/*.cpp")]
    return sorted(object_name(f"{library}/{name}.obj") for folder, name in objects
                  for library in folder.glob("CMakeFiles/LLVM*.dir"))


def _configure_ours(host: Host, libraries: Path) -> Path:
    build = host.folder / "ours"
    configure(ROOT, build, {**host.toolchain(), **host.libraries(), **host.launcher(),
                            "BISHENG_LIBRARIES": libraries, "BISHENG_TESTS": "OFF",
                            "BISHENG_JEMALLOC": DEBIAN_LIBRARIES / "libjemalloc_pic.a"})
    return build


def build(host: Host, everyday: Path) -> None:
    """Leaves each program in `host.programs`."""
    theirs = upstream.prepare(host)
    listed = host.folder / HOT_LIST
    if host.is_windows:
        names = _replaced_objects(host, everyday)
    else:
        # Upstream's objects were compiled by the first list, but a patch may be new.
        names = profiled.with_patched(listed.read_text().split() if listed.exists()
                                      else profiled.hot_objects(everyday), everyday)
    update_text(listed, "\n".join(names))
    ours = _configure_ours(host, theirs)

    links = {name: Link.of(ours, name + host.suffix)
             for name in OURS + OURS_ON_WINDOWS * host.is_windows}
    links |= {name: Link.of(theirs, name + host.suffix) for name in _upstream_tools(everyday)}
    links["upstream-llvm-profdata"] = Link.of(theirs, "llvm-profdata" + host.suffix)
    for folder in (theirs, ours):
        build_inputs(list(links.values()), folder)

    if not host.is_windows:
        profiled.finish(host, links, [theirs, ours], everyday)
        return
    steps = Steps(host.folder / "links")
    source = ROOT / "host/Windows/Libstdcxx.cpp"
    mended = steps.add(steps.folder / "Libstdcxx.obj", [source],
                       [host.compiler, *host.flags, "-O2", "-c", source])
    for name, link in links.items():
        steps.link(host.programs / (name + host.suffix), link.edited([mended], set()))
    steps.run()
