//! Every submodel's support and soft-min reliability, in one pass over the rows.

use super::pairs::{Cells, Pairs, Place};
use super::reliability::{SoftMin, Typical};
use super::store_column;
use crate::error::{Result, check_size, require};
use crate::simd::{self, F64x8, LANES, Lanes, Simd};
use crate::{Rows, parallel};

/// About how many rows of one submodel make a piece of work.
const PIECE: usize = 4096;
/// The groups of eight rows that read a base while its beliefs are in registers.
const GROUPS: usize = 8;

/// One class's submodel.
pub struct Member {
    /// The column of the table for each of the submodel's own columns.
    pub columns: Vec<usize>,
    /// The class's distribution in those columns.
    pub typical: Typical,
    /// Bases on those columns.
    pub pairs: Pairs,
    /// Each rule's belief in the class.
    pub beliefs: Vec<f64>,
}

/// The submodels of all classes.
pub struct Panel {
    members: Vec<(Member, Cells)>,
    width: usize,
    /// The columns that some submodel reads.
    used: Vec<usize>,
}

impl Panel {
    /// The submodels read a table of `width` columns.
    pub fn new(members: Vec<Member>, width: usize) -> Result<Self> {
        require(!members.is_empty(), "a panel", "made of at least one submodel")?;
        let mut used: Vec<usize> = members.iter().flat_map(|own| own.columns.clone()).collect();
        used.sort_unstable();
        used.dedup();
        require(used.iter().all(|&at| at < width), "each attribute", "a column of the table")?;
        let lay_out = |member: Member| {
            let own = member.columns.len();
            check_size("the number of a submodel's means", member.typical.width(), own)?;
            let inside = member.pairs.columns.iter().all(|&at| at < own);
            require(inside, "each attribute", "a column of its submodel")?;
            let cells = member.pairs.cells(&member.beliefs)?;
            Ok((member, cells))
        };
        Ok(Self { members: members.into_iter().map(lay_out).collect::<Result<_>>()?, width, used })
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.members.len()
    }

    /// Fills a row of supports and of reliabilities, weighing attributes equally, per row of `table`.
    /// Returns false, with neither of any use, if a value is not finite.
    pub fn judge(
        &self,
        table: Rows,
        beta: f64,
        [supports, reliabilities]: [&mut [f64]; 2],
    ) -> Result<bool> {
        let (classes, soft_min) = (self.classes(), SoftMin::new(beta)?);
        check_size("the number of columns", table.width(), self.width)?;
        check_size("the number of supports", supports.len(), table.count() * classes)?;
        check_size("the number of reliabilities", reliabilities.len(), supports.len())?;
        let rows = PIECE.div_ceil(classes).next_multiple_of(LANES);
        let pieces =
            supports.chunks_mut(rows * classes).zip(reliabilities.chunks_mut(rows * classes));
        let finite = parallel::map(pieces.enumerate(), |(at, (supports, reliabilities))| {
            let piece = table.slice(at * rows..(at + 1) * rows);
            judge_rows(self, piece, soft_min, supports, reliabilities)
        });
        Ok(!finite.contains(&false))
    }

    /// The classes whose support is at least `share` of the highest in each row, or nothing if a
    /// value is not finite. A row with no contest needs no reliability, and is given 1.
    pub fn contenders(&self, table: Rows, beta: f64, share: f64) -> Result<Option<Contenders>> {
        let soft_min = SoftMin::new(beta)?;
        require((0.0..=1.0).contains(&share), "the share of the highest support", "from 0 to 1")?;
        check_size("the number of columns", table.width(), self.width)?;
        // Longer pieces than above, so that each class has enough contests to fill its vectors.
        let rows = (8 * PIECE).div_ceil(self.classes()).next_multiple_of(GROUPS * LANES);
        let pieces = parallel::map((0..table.count()).step_by(rows), |start| {
            find_contenders(self, table.slice(start..start + rows), soft_min, share)
        });
        Ok(pieces.into_iter().try_fold(Contenders::default(), |mut all, piece| {
            let piece = piece?;
            all.counts.extend(piece.counts);
            all.classes.extend(piece.classes);
            all.supports.extend(piece.supports);
            all.reliabilities.extend(piece.reliabilities);
            Some(all)
        }))
    }
}

/// The classes that could win, row after row.
#[derive(Default)]
pub struct Contenders {
    /// How many each row has.
    pub counts: Vec<i64>,
    /// Their numbers.
    pub classes: Vec<i64>,
    /// Their supports.
    pub supports: Vec<f64>,
    /// Their soft-min reliabilities.
    pub reliabilities: Vec<f64>,
}

/// Up to `N` groups of eight rows, as the submodels read them.
struct Batch<'a, S, const N: usize> {
    simd: S,
    panel: &'a Panel,
    columns: Vec<[Lanes; N]>,
    places: Vec<[Place; N]>,
}

impl<'a, S: Simd, const N: usize> Batch<'a, S, N> {
    /// Room for the rows of `table`, unless one of its values is not finite.
    #[inline(always)]
    fn new(simd: S, panel: &'a Panel, table: Rows) -> Option<Self> {
        let mut poison = F64x8::splat(simd, 0.0);
        for chunk in table.values().chunks(LANES) {
            poison = poison + F64x8::load_partial(simd, chunk) * 0.0;
        }
        let most = panel.members.iter().map(|(member, _)| member.pairs.columns.len()).max()?;
        let (columns, places) =
            (vec![[Lanes::default(); N]; panel.width], vec![[Place::default(); N]; most]);
        (!poison.sum().is_nan()).then_some(Self { simd, panel, columns, places })
    }

    #[inline(always)]
    fn load(&mut self, rows: Rows) {
        for (group, start) in (0..rows.count()).step_by(LANES).take(N).enumerate() {
            for &column in &self.panel.used {
                self.columns[column][group] =
                    rows.slice(start..start + LANES).column(self.simd, column).store();
            }
        }
    }

    #[inline(always)]
    fn supports(&mut self, class: usize) -> [F64x8<S>; N] {
        let (member, cells) = &self.panel.members[class];
        for (attribute, &own) in member.pairs.columns.iter().enumerate() {
            self.places[attribute] =
                member.pairs.place(self.simd, attribute, &self.columns[member.columns[own]]);
        }
        member.pairs.support(self.simd, cells, &self.places)
    }

    #[inline(always)]
    fn reliability(&self, class: usize, group: usize, soft_min: SoftMin) -> F64x8<S> {
        let (member, mut sum) = (&self.panel.members[class].0, F64x8::splat(self.simd, 0.0));
        for (own, &column) in member.columns.iter().enumerate() {
            let log =
                member.typical.log(self.simd, own, self.columns[column][group].load(self.simd));
            sum = sum + soft_min.term(log.exp());
        }
        soft_min.finish(self.simd, sum / member.columns.len() as f64)
    }
}

#[pulp::with_simd(judge_rows = simd::arch())]
#[inline(always)]
fn judge_rows_with<S: Simd>(
    simd: S,
    panel: &Panel,
    table: Rows<'_>,
    soft_min: SoftMin,
    supports: &mut [f64],
    reliabilities: &mut [f64],
) -> bool {
    let Some(mut batch) = Batch::<S, 1>::new(simd, panel, table) else { return false };
    let classes = panel.classes();
    for start in (0..table.count()).step_by(LANES) {
        batch.load(table.slice(start..start + LANES));
        for class in 0..classes {
            store_column(
                batch.supports(class)[0],
                &mut supports[start * classes..],
                classes,
                class,
            );
            let reliability = batch.reliability(class, 0, soft_min);
            store_column(reliability, &mut reliabilities[start * classes..], classes, class);
        }
    }
    true
}

#[pulp::with_simd(find_contenders = simd::arch())]
#[inline(always)]
fn find_contenders_with<S: Simd>(
    simd: S,
    panel: &Panel,
    table: Rows<'_>,
    soft_min: SoftMin,
    share: f64,
) -> Option<Contenders> {
    let mut batch = Batch::<S, GROUPS>::new(simd, panel, table)?;
    let mut supports = vec![[Lanes::default(); GROUPS]; panel.classes()];
    let mut found = Contenders::default();
    // For each class, the row and the place in `found` of each of its contests.
    let mut contests = vec![vec![]; panel.classes()];
    for start in (0..table.count()).step_by(GROUPS * LANES) {
        batch.load(table.slice(start..table.count()));
        let mut bars = [Lanes::default(); GROUPS];
        for (class, kept) in supports.iter_mut().enumerate() {
            for (group, support) in batch.supports(class).into_iter().enumerate() {
                (kept[group], bars[group]) =
                    (support.store(), bars[group].load(simd).max(support * share).store());
            }
        }
        for row in 0..(table.count() - start).min(GROUPS * LANES) {
            let (group, lane, first) = (row / LANES, row % LANES, found.classes.len());
            for (class, kept) in supports.iter().enumerate() {
                if kept[group].0[lane] >= bars[group].0[lane] {
                    found.classes.push(class as i64);
                    found.supports.push(kept[group].0[lane]);
                }
            }
            let own = first..found.classes.len();
            found.counts.push(own.len() as i64);
            if own.len() > 1 {
                own.for_each(|at| contests[found.classes[at] as usize].push((start + row, at)));
            }
        }
    }
    found.reliabilities = vec![1.0; found.classes.len()];
    for (class, contests) in contests.iter().enumerate() {
        for eight in contests.chunks(LANES) {
            for (lane, &(row, _)) in eight.iter().enumerate() {
                for &column in &panel.members[class].0.columns {
                    batch.columns[column][0].0[lane] = table.row(row)[column];
                }
            }
            for (&(_, at), value) in
                eight.iter().zip(batch.reliability(class, 0, soft_min).to_array())
            {
                found.reliabilities[at] = value;
            }
        }
    }
    Some(found)
}
