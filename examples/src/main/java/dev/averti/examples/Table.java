package dev.averti.examples;

import java.io.PrintStream;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Rows of text, printed in aligned columns. */
public final class Table {
  private final List<List<String>> rows = new ArrayList<>();

  public Table(String... headings) {
    add(headings);
  }

  /** The labels and rows of a result. */
  static Table of(ResultSet result) throws SQLException {
    String[] cells = new String[result.getMetaData().getColumnCount()];
    for (int i = 0; i < cells.length; i++) {
      cells[i] = result.getMetaData().getColumnLabel(i + 1);
    }
    Table table = new Table(cells);
    while (result.next()) {
      for (int i = 0; i < cells.length; i++) {
        cells[i] = Objects.toString(result.getString(i + 1), "");
      }
      table.add(cells);
    }
    return table;
  }

  public void add(String... cells) {
    rows.add(List.of(cells));
  }

  public void print(PrintStream out) {
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder("  ");
      for (int i = 0; i < row.size(); i++) {
        line.append("  ").append(row.get(i)).append(" ".repeat(width(i) - row.get(i).length()));
      }
      out.println(line.toString().stripTrailing());
    }
  }

  private int width(int column) {
    return rows.stream().mapToInt(row -> row.get(column).length()).max().orElseThrow();
  }
}
