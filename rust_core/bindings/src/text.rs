//! Bindings of [`kernels::text`].

#[pyo3::pymodule(submodule)]
pub mod text {
    use kernels::error::require;
    use kernels::text::{Column, Dialect, Lines};
    use pyo3::prelude::*;

    use crate::arrays::Output;
    use crate::error::Result;

    type Table<'py> = (Output<'py, f64>, usize, Vec<bool>, Vec<(usize, usize, String)>);

    /// Parses `text`, less `header` and `footer` bytes of its UTF-8 at either end.
    ///
    /// `columns` has a letter each: `n` for numbers, `t` for timestamps, any other for text.
    /// Returns a table, how many of its rows are filled, which columns held anything, and the row,
    /// line and text of each row that was out of the ordinary.
    #[pyfunction]
    #[pyo3(signature = (text, columns, separator, decimal, header=0, footer=0))]
    fn parse<'py>(
        py: Python<'py>,
        text: &str,
        columns: &str,
        separator: char,
        decimal: char,
        header: usize,
        footer: usize,
    ) -> Result<Table<'py>> {
        require(separator.is_ascii(), "the separator", "an ASCII character")?;
        require(matches!(decimal, '.' | ','), "the decimal mark", "a point or a comma")?;
        let columns: Vec<Column> = columns
            .chars()
            .map(|letter| match letter {
                'n' => Column::Number,
                't' => Column::Timestamp,
                _ => Column::Text,
            })
            .collect();
        let dialect =
            Dialect { separator: separator as u8, decimal: decimal as u8, columns: &columns };
        let body = text.as_bytes().get(header..text.len().saturating_sub(footer));
        let lines = py.detach(|| Lines::new(body.unwrap_or_default()));
        let mut table = Output::new(py, &[lines.count(), columns.len()])?;
        let values = table.values();
        let parsed = py.detach(|| lines.parse(dialect, values))?;
        let odd = parsed.odd.iter();
        let odd = odd.map(|odd| (odd.row, odd.line, String::from_utf8_lossy(odd.text).into()));
        Ok((table, parsed.rows, parsed.written, odd.collect()))
    }
}
