"""Installed copies, used from elsewhere by a user who is not root."""

import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path
from typing import ClassVar

sys.path.append(str(Path(__file__).parents[1] / "tuning"))
from common import TROIKA, Case

SOURCES = Path(__file__).resolve().parents[2]
BUILD = Path(TROIKA).parents[1]
NOBODY = 65534


class Installed(Case):
    variables: ClassVar[dict[str, str]] = {
        "TROIKA_DEVICE": "cpu",
        "TROIKA_CACHE_DIR": "",
        "XDG_CACHE_HOME": "",
    }
    prefix: ClassVar[Path]

    def setUp(self) -> None:
        super().setUp()
        self.built.chmod(0o755)
        shutil.copy(SOURCES / "tests/cli/scale.c", self.folder)
        if os.geteuid() == 0:
            os.chown(self.folder, NOBODY, NOBODY)

    def as_user(self, *words: str | Path, status: int = 0, **variables: str) -> str:
        drop = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        usual = {"HOME": str(self.folder), "PATH": f"{self.prefix}/bin:/usr/bin:/bin"}
        done = self.call(
            *(drop if os.geteuid() == 0 else []),
            "env",
            *words,
            status=status,
            **{**usual, **variables},
        )
        return done.stdout + done.stderr

    def check_main_job(self) -> None:
        self.as_user("troika", "cc", "-O2", "scale.c", "-o", "scale")
        for device in ("cpu", "fpga"):
            self.assertEqual(
                self.as_user("./scale", TROIKA_DEVICE=device, TROIKA_CHECK="1"), "device 100\n"
            )
        loaded = self.as_user("ldd", "scale")
        self.assertIn(f"{self.prefix}/lib/libtroika.so.1", loaded)
        self.assertNotRegex(loaded, "clang|LLVM")
        self.as_user(
            "troika", "c++", self.prefix / "share/doc/troika/examples/basics/square_cuda.cu"
        )
        self.as_user("./a.out")


class Prefix(Installed):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        subprocess.run(
            ["cmake", "--install", BUILD, "--prefix", cls.built / "first"],
            check=True,
            capture_output=True,
        )
        cls.prefix = (cls.built / "first").rename(cls.built / "moved")

    def test_the_main_job(self) -> None:
        self.check_main_job()

    def test_nothing_leads_back_to_the_checkout(self) -> None:
        for path in self.prefix.rglob("*"):
            self.assertTrue(path.resolve(strict=True).is_relative_to(self.prefix), path)
        for file in ("bin/troika", "lib/libtroika.so.1", "lib/libtroika_opencl.so"):
            self.assertNotIn(str(BUILD), self.call("readelf", "-d", self.prefix / file).stdout)

    def test_a_read_only_cache_serves_a_node_without_a_compiler(self) -> None:
        self.as_user("troika-cc", "scale.c")
        self.as_user("./a.out", TROIKA_CACHE_DIR="filled")
        self.as_user("chmod", "-R", "a-w", "filled")
        self.assertEqual(
            self.as_user("PATH=", "./a.out", TROIKA_CACHE_DIR="filled"), "device 100\n"
        )
        self.assertIn("read-only", self.as_user("troika", "cache", TROIKA_CACHE_DIR="filled"))
        self.as_user("chmod", "-R", "u+w", "filled")

    def test_pkg_config_links_with_the_plain_compiler(self) -> None:
        steps = '"$(pkg-config --variable=cc troika)" -c scale.c'
        steps += " && cc scale.o $(pkg-config --libs troika)"
        self.as_user("sh", "-c", steps, PKG_CONFIG_PATH=f"{self.prefix}/lib/pkgconfig")
        self.assertEqual(self.as_user("./a.out"), "device 100\n")

    def test_the_cmake_package(self) -> None:
        (self.folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.21)\nproject(p C)\n"
            "find_package(troika 0.1 REQUIRED)\n"
            "add_executable(direct scale.c)\ntroika_offload(direct)\n"
            "add_library(part STATIC scale.c)\ntroika_offload(part)\n"
            "add_executable(plain empty.c)\ntarget_link_libraries(plain part)\n"
        )
        (self.folder / "empty.c").write_text("")
        self.as_user("cmake", "-G", "Ninja", "-B", "out")
        self.as_user("ninja", "-C", "out")
        for program in ("out/direct", "out/plain"):
            self.assertEqual(self.as_user(program), "device 100\n")

    def test_every_command_has_help_a_version_a_manual_and_completion(self) -> None:
        commands = re.findall(r"^  ([a-z+]+) ", self.as_user("troika", "--help"), re.MULTILINE)
        page = (self.prefix / "share/man/man1/troika.1").read_text()
        self.assertIn("cache", commands)
        for command in commands:
            self.assertIn(f"usage: troika {command}", self.as_user("troika", command, "--help"))
            self.assertRegex(self.as_user("troika", command, "--version"), r"troika \d+\.\d+")
            self.assertRegex(page, rf"\n\.B[IR] .*{re.escape(command)}")
        script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _troika'
        script += '; echo "${COMPREPLY[@]}"'
        completion = self.prefix / "share/bash-completion/completions/troika"
        for line, expected in (
            ("t", "translate tune"),
            ("synth --vi", "--vitis"),
            ("synth --board u", "ulx3s"),
            ("cache c", "clear"),
        ):
            self.assertEqual(
                self.as_user("bash", "-c", script, completion, "troika", *line.split()),
                f"{expected}\n",
            )

    def test_a_missing_library_is_diagnosed(self) -> None:
        copy = shutil.copytree(self.prefix, self.folder / "copy", symlinks=True)
        (copy / "lib/libtroika.so.1").unlink()
        self.assertIn(
            "libtroika.so is missing", self.as_user(copy / "bin/troika", "devices", status=1)
        )


class Package(Installed):
    def test_the_debian_package(self) -> None:
        if not shutil.which("dpkg-shlibdeps"):
            self.skipTest("dpkg-dev is not installed")
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.built)
        [package] = self.built.glob("*.deb")
        depends = self.call("dpkg-deb", "--field", package, "Depends").stdout
        for name in ("gcc", "libclang1-", "libisl", "libjansson", "zlib1g"):
            self.assertIn(name, depends)
        self.call("dpkg-deb", "--extract", package, self.built / "root")
        icd = self.built / "root/etc/OpenCL/vendors/troika.icd"
        self.assertEqual(icd.read_text(), "/usr/lib/libtroika_opencl.so\n")
        type(self).prefix = self.built / "root/usr"
        self.check_main_job()


class Clone(Installed):
    def test_a_clone_installs_and_may_then_be_deleted(self) -> None:
        type(self).prefix = self.folder / "my prefix"
        self.call("git", "clone", "--quiet", f"file://{SOURCES}", "clone")
        self.call("chown", "-R", str(self.folder.stat().st_uid), "clone")
        self.as_user("make", "-C", "clone", "install", f"PREFIX={self.prefix}")
        shutil.rmtree(self.folder / "clone")
        self.check_main_job()


if __name__ == "__main__":
    unittest.main()
