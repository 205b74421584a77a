from dataclasses import dataclass
@dataclass
class Pool:
    def add(self, visit): return []
