//! Asking for memory before it is needed. Large inputs are read in an order that the processor
//! can't foresee, and it would spend most of a pass waiting.

use bytemuck::Pod;

use crate::simd::Lanes;
use crate::Sparse;

const CACHE_LINE: usize = 64;
/// Rows between asking and needing: enough to cover the wait.
const SOON: usize = 24;
/// Along the curve, most neighbours lie within this many rows.
const NEARBY: usize = 1024;

#[derive(Clone, Copy)]
pub struct Prefetcher {
    #[cfg(target_arch = "x86_64")]
    instructions: pulp::x86::V1,
}

impl Prefetcher {
    pub fn new() -> Self {
        Self {
            #[cfg(target_arch = "x86_64")]
            instructions: pulp::x86::V1::try_new().expect("x86-64 always has SSE2"),
        }
    }

    /// Asks for `values[index]`, which need not exist.
    #[inline(always)]
    pub fn item<T: Pod>(self, values: &[T], index: usize) {
        #[cfg(target_arch = "x86_64")]
        self.instructions.sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(
            values.as_ptr().wrapping_add(index).cast(),
        );
        // Where safe Rust has no such instruction, a plain read does most of its work.
        #[cfg(not(target_arch = "x86_64"))]
        std::hint::black_box(values.get(index).map(|value| bytemuck::bytes_of(value)[0]));
    }

    /// Asks for the start of `values`, from where the processor reads on by itself.
    #[inline(always)]
    pub fn start_of<T: Pod>(self, values: &[T]) {
        let per_line = CACHE_LINE / size_of::<T>();
        (0..values.len().div_ceil(per_line).min(16))
            .for_each(|line| self.item(values, line * per_line));
    }

    /// Asks for the row that comes soon after `row`, of a block with `width` vectors in each.
    #[inline(always)]
    pub fn later_row(self, lanes: &[Lanes], width: usize, row: usize) {
        (0..width).for_each(|v| self.item(lanes, (row + SOON) * width + v));
    }

    /// Asks for what the spots after `spot` will gather from `source`.
    #[inline(always)]
    pub fn later_neighbours(self, graph: &Sparse, source: &[Lanes], width: usize, spot: usize) {
        self.later_row(source, width, spot + NEARBY);
        let Some(&edge) = graph.indptr().into_raw_storage().get(spot + SOON) else { return };
        self.item(graph.indices(), edge + NEARBY / 4);
        self.item(graph.data(), edge + NEARBY / 4);
        // Neighbours are sorted, so the far ones are a row's last and the next row's first.
        for &far in graph.indices().get(edge.wrapping_sub(1)..edge + 1).unwrap_or_default() {
            (0..width).for_each(|v| self.item(source, far as usize * width + v));
        }
    }
}
