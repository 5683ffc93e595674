package chart

import (
	"math"

	"github.com/blr-go/blr/internal/canvas"
)

// depths returns how far a point is inside each edge of a box.
func depths(p canvas.Point, b canvas.Box) [4]float64 {
	return [4]float64{p.X - b.Min.X, b.Max.X - p.X, p.Y - b.Min.Y, b.Max.Y - p.Y}
}

// clipPolygon cuts a shape by each edge in turn (Sutherland and Hodgman).
func clipPolygon(points []canvas.Point, b canvas.Box) []canvas.Point {
	for edge := range 4 {
		var kept []canvas.Point
		for i, p := range points {
			q := points[(i+1)%len(points)]
			from, to := depths(p, b)[edge], depths(q, b)[edge]
			if from >= 0 {
				kept = append(kept, p)
			}
			if from*to < 0 {
				kept = append(kept, canvas.Between(p, q, from/(from-to)))
			}
		}
		points = kept
	}
	return points
}

// clipLine returns the parts of a line that are in a box (Liang and Barsky).
func clipLine(points []canvas.Point, b canvas.Box) (parts [][]canvas.Point) {
	joined := false
	for i, q := range points[1:] {
		p := points[i]
		enter, leave := 0.0, 1.0
		for edge, from := range depths(p, b) {
			switch to := depths(q, b)[edge]; {
			case from < 0 && to < 0:
				leave = -1
			case from < 0:
				enter = max(enter, from/(from-to))
			case to < 0:
				leave = min(leave, from/(from-to))
			}
		}
		if enter < leave {
			if !joined {
				parts = append(parts, []canvas.Point{canvas.Between(p, q, enter)})
			}
			parts[len(parts)-1] = append(parts[len(parts)-1], canvas.Between(p, q, leave))
		}
		joined = leave == 1 && enter < leave
	}
	return parts
}

// simplify drops the points of a line that make no difference to the eye
// (Douglas and Peucker), so that a straight one keeps only its ends.
func simplify(points []canvas.Point) []canvas.Point {
	const unseen = 0.02
	first, last := points[0], points[len(points)-1]
	dx, dy := last.X-first.X, last.Y-first.Y
	furthest, most := 0, unseen*unseen
	for i, p := range points {
		along := ((p.X-first.X)*dx + (p.Y-first.Y)*dy) / max(dx*dx+dy*dy, unseen*unseen)
		q := canvas.Between(first, last, max(0, min(along, 1)))
		if square := (p.X-q.X)*(p.X-q.X) + (p.Y-q.Y)*(p.Y-q.Y); square > most && i < len(points)-1 {
			furthest, most = i, square
		}
	}
	if furthest == 0 {
		return []canvas.Point{first, last}
	}
	return append(simplify(points[:furthest+1]), simplify(points[furthest:])[1:]...)
}

func dashes(points []canvas.Point) [][]canvas.Point {
	const dash, gap = 7, 4
	parts := [][]canvas.Point{{points[0]}}
	drawing, left := true, float64(dash)
	for i, q := range points[1:] {
		p := points[i]
		for length := math.Hypot(q.X-p.X, q.Y-p.Y); length > left; drawing = !drawing {
			p, length = canvas.Between(p, q, left/length), length-left
			if drawing {
				parts[len(parts)-1], left = append(parts[len(parts)-1], p), gap
			} else {
				parts, left = append(parts, []canvas.Point{p}), dash
			}
		}
		if left -= math.Hypot(q.X-p.X, q.Y-p.Y); drawing {
			parts[len(parts)-1] = append(parts[len(parts)-1], q)
		}
	}
	return parts
}
