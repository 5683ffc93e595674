package read

// Serial returns a chunk's place in its scan.
func Serial(c *Chunk) int { return c.cells.Serial }
