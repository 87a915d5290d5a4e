"""Drives tests/programs/commanded_server.c."""

import subprocess


class CommandedServer:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process
        self.pid = self.send(".")

    def send(self, letters: str) -> int:
        """Waits for each letter to be carried out. Gives the pid that answered the last."""
        assert self.process.stdin and self.process.stdout
        for letter in letters:
            self.process.stdin.write(letter)
            self.process.stdin.flush()
            pid = int(self.process.stdout.readline())
        return pid

    def finish(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()
        assert self.process.wait(60) == 0
