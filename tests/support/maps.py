import random


def random_map(seed):
    """5 by 5, with traps, flags and walls."""
    chance = random.Random(seed)
    counts = {"T": chance.randint(1, 4), "F": chance.randint(1, 3), "#": chance.randint(0, 4)}
    cells = list(("SG" + "".join(kind * count for kind, count in counts.items())).ljust(25, "."))
    chance.shuffle(cells)
    return "\n".join("".join(cells[row : row + 5]) for row in range(0, 25, 5))


def maze(size, seed=0):
    """One winding way between any two cells, from the top left to the bottom right."""
    chance, grid = random.Random(seed), [["#"] * size for _ in range(size)]
    grid[0][0], trail = "S", [(0, 0)]
    while trail:
        y, x = trail[-1]
        near = [(y + down, x + right) for down, right in ((0, 2), (2, 0), (0, -2), (-2, 0))]
        if uncut := [(v, u) for v, u in near if 0 <= v < size > u >= 0 and grid[v][u] == "#"]:
            v, u = chance.choice(uncut)
            grid[v][u] = grid[(y + v) // 2][(x + u) // 2] = "."
            trail.append((v, u))
        else:
            trail.pop()
    corner = (size - 1) // 2 * 2
    grid[corner][corner] = "G"
    return "\n".join(map("".join, grid))
