//! Shapes with known answers, on lattices and on scattered cells with a spacing of one.

use std::f64::consts::PI;

use super::*;
use crate::testing::{random_points, seeded};

type Points = Vec<[f64; 3]>;

fn square(side: u32) -> Points {
    (0..side * side).map(|i| [f64::from(i % side) + 0.5, f64::from(i / side) + 0.5, 0.0]).collect()
}

fn hexagonal(side: u32) -> Points {
    let rise = 0.75f64.sqrt();
    let point = |i: u32| {
        let (column, row) = (f64::from(i % side), f64::from(i / side));
        [column + 0.25 + row % 2.0 / 2.0, (row + 0.5) * rise, 0.0]
    };
    (0..side * (f64::from(side) / rise) as u32).map(point).collect()
}

fn scattered(side: u32) -> Points {
    random_points((side * side) as usize, 1)
        .iter()
        .map(|p| p.map(|x| x * f64::from(side)))
        .collect()
}

fn layouts(side: u32) -> [Points; 3] {
    [square(side), hexagonal(side), scattered(side)]
}

fn on_map<T>(
    points: &[[f64; 3]],
    label: impl Fn([f64; 3]) -> u32,
    measure: fn(&Map, &Run) -> Result<T>,
) -> T {
    let labels: Vec<u32> = points.iter().map(|&point| label(point)).collect();
    let map = Map { points, labels: &labels, sections: &vec![0; points.len()], min_spots: 5 };
    measure(&map, &Run::new(0)).unwrap()
}

fn radius(point: [f64; 3]) -> f64 {
    separation(point, [30.0, 30.0, 0.0])
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual / expected - 1.0).abs() <= tolerance, "{actual} is not near {expected}");
}

#[test]
fn nested_rings_have_their_areas_and_holes() {
    for points in layouts(60) {
        let label = |point| u32::from(radius(point) > 10.0) + u32::from(radius(point) > 20.0);
        let found = on_map(&points, label, patches).patches;
        let areas = [100.0 * PI, 300.0 * PI, 3600.0 - 400.0 * PI];
        let perimeters = [20.0 * PI, 60.0 * PI, 240.0 + 40.0 * PI];
        assert_eq!(found.len(), 3);
        for (i, Patch { shape, .. }) in found.iter().enumerate() {
            assert_near(shape.area, areas[i], 0.04);
            // The side of a hexagonal lattice is itself a zigzag.
            assert_near(shape.perimeter, perimeters[i], if i < 2 { 0.1 } else { 0.15 });
            assert_near(shape.elongation, 1.0, 0.06);
            assert!(radius([shape.centre[0], shape.centre[1], 0.0]) < 0.5);
            assert_eq!((shape.rings.len(), shape.rings[0].at_edge), (1 + i.min(1), i == 2));
        }
    }
}

#[test]
fn squares_that_meet_at_a_corner_do_not_touch() {
    let quadrant = |p: [f64; 3]| u32::from(p[0] > 10.0) + 2 * u32::from(p[1] > 10.0);
    assert_eq!(on_map(&square(20), |p| quadrant(p).count_ones() % 2, patches).patches.len(), 4);
    let found = on_map(&square(20), quadrant, contacts);
    let pairs: Vec<_> = found.iter().map(|contact| contact.labels).collect();
    assert_eq!(pairs, [[0, 1], [0, 2], [1, 3], [2, 3]]);
    found.iter().for_each(|contact| assert_near(contact.border, 10.0, 0.05));
}

#[test]
fn a_gap_is_no_contact() {
    for (mut points, gap) in layouts(60).into_iter().zip([1.0, 1.0, 4.0]) {
        points.retain(|p| !(30.0..30.0 + gap).contains(&p[0]));
        assert!(on_map(&points, |p| u32::from(p[0] > 30.0), contacts).is_empty());
        assert_eq!(on_map(&points, |_| 0, patches).patches.len(), 2);
    }
}

#[test]
fn a_dense_nest_keeps_its_size_and_touches_loose_stroma() {
    let mut points = scattered(60);
    let loose = |i: usize, point: [f64; 3]| i.is_multiple_of(16) || radius(point) < 12.0;
    points = points.iter().enumerate().filter(|&(i, &p)| loose(i, p)).map(|(_, &p)| p).collect();
    let label = |point| u32::from(radius(point) >= 12.0);
    let found = on_map(&points, label, patches).patches;
    assert_eq!((found.len(), found[0].shape.rings[0].at_edge), (2, false));
    assert_near(found[0].shape.area, 144.0 * PI, 0.1);
    assert_near(on_map(&points, label, contacts)[0].border, 24.0 * PI, 0.15);
}

#[test]
fn distances_are_right_within_a_spacing_despite_strays() {
    for points in layouts(60) {
        let strays = [points[100], points[900]];
        let label = |point| u32::from(radius(point) < 15.0 || strays.contains(&point));
        for (point, distance) in points.iter().zip(on_map(&points, label, border_distances)) {
            let is_stray = strays.contains(point);
            let expected = if is_stray { 0.0 } else { (radius(*point) - 15.0).abs() };
            assert!((distance - expected).abs() < 1.0, "{distance} for {expected}");
        }
    }
}

#[test]
fn a_border_can_lie_between_distant_planes() {
    let plane = |z: u32| scattered(15).into_iter().map(move |p| [p[0], p[1], 50.0 * f64::from(z)]);
    let points: Points = (0..4).flat_map(plane).collect();
    let distances = on_map(&points, |p| u32::from(p[2] > 75.0), border_distances);
    points.iter().zip(distances).for_each(|(p, d)| assert_near(d, (p[2] - 75.0).abs(), 0.01));
}

proptest::proptest! {
    #![proptest_config(seeded(200))]

    /// Rounding makes repeats, lines and squares.
    #[test]
    fn every_patch_is_one_polygon(n in 1usize..150, columns in 1u32..30, rows in 1u32..30, seed in 0u64..99) {
        let round = |p: &[f64; 3]| [(p[0] * f64::from(columns)).floor(), (p[1] * f64::from(rows)).floor(), 0.0];
        let points: Points = random_points(n, seed).iter().map(round).collect();
        let label = |p: [f64; 3]| (p[0] / 4.0 + p[1] / 7.0) as u32 % 3;
        let found = on_map(&points, label, patches);
        for (number, patch) in found.patches.iter().enumerate() {
            let members = found.membership.iter().filter(|&&own| own == Some(number as u32));
            assert_eq!(members.count(), patch.n_spots);
            assert!(patch.shape.area > 0.0);
        }
        let reversed: Points = points.iter().rev().copied().collect();
        assert!(on_map(&reversed, label, patches).membership.iter().rev().eq(&found.membership));
    }
}
