import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;

/** An H2 file database. {@code write FILE} waits to be killed inside a transaction; {@code read} shows what survived. */
final class Ledger {
    public static void main(String[] arguments) throws Exception {
        try (var connection = DriverManager.getConnection("jdbc:h2:./ledger;WRITE_DELAY=0")) {
            if (arguments[0].equals("write")) {
                write(connection);
                Files.writeString(Path.of(arguments[1]), Long.toString(ProcessHandle.current().pid()));
                Thread.sleep(Long.MAX_VALUE);
            } else {
                read(connection);
            }
        }
    }

    private static void write(Connection connection) throws SQLException {
        try (var statement = connection.createStatement()) {
            statement.execute("create table entry(id int primary key, account varchar, amount decimal(12, 2))");
            statement.execute("create index on entry(account)");
            connection.setAutoCommit(false);
            try (var insert = connection.prepareStatement("insert into entry values (?, ?, ?)")) {
                for (int id = 1; id <= 20_000; id++) {
                    insert.setInt(1, id);
                    insert.setString(2, "account " + id % 7);
                    insert.setBigDecimal(3, BigDecimal.valueOf(id * 31 % 10_007, 2));
                    insert.executeUpdate();
                    if (id % 1000 == 0) {
                        connection.commit();
                    }
                }
            }
            // Reaches the file without being committed, so that recovery has something to undo.
            statement.execute("delete from entry where mod(id, 3) = 0");
            statement.execute("checkpoint sync");
        }
    }

    private static void read(Connection connection) throws SQLException {
        try (var statement = connection.createStatement();
                var rows = statement.executeQuery("select account, count(*), sum(amount) from entry group by account order by 1")) {
            while (rows.next()) {
                System.out.println(rows.getString(1) + ": " + rows.getInt(2) + " entries, " + rows.getBigDecimal(3));
            }
        }
    }
}
