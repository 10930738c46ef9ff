import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;

/** H2 fills a database in memory, updates it and queries it. */
final class WarmH2 {
    private static final int ACCOUNTS = 200;

    public static void main(String[] arguments) throws Exception {
        Warm.measure(() -> {
            try (var connection = DriverManager.getConnection("jdbc:h2:mem:")) {
                fill(connection);
                return transfer(connection) + report(connection);
            }
        });
    }

    private static void fill(Connection connection) throws SQLException {
        try (var statement = connection.createStatement()) {
            statement.execute("create table account(id int primary key, owner varchar, balance decimal(12, 2))");
            statement.execute("insert into account select x, 'owner ' || mod(x, 23), 0 from system_range(1, " + ACCOUNTS + ")");
            statement.execute("create table entry(id int primary key, account int references account, note varchar, amount decimal(12, 2))");
        }
        connection.setAutoCommit(false);
    }

    private static long transfer(Connection connection) throws SQLException {
        long sum = 0;
        try (var insert = connection.prepareStatement("insert into entry values (?, ?, ?, ?)");
                var update = connection.prepareStatement("update account set balance = balance + ? where id = ?");
                var select = connection.prepareStatement("select owner, balance from account where id = ?")) {
            for (int id = 1; id <= 3000; id++) {
                int account = 1 + id * 37 % ACCOUNTS;
                var amount = BigDecimal.valueOf(id * 31 % 10_007, 2);
                insert.setInt(1, id);
                insert.setInt(2, account);
                insert.setString(3, "invoice " + id);
                insert.setBigDecimal(4, amount);
                update.setBigDecimal(1, amount);
                update.setInt(2, account);
                select.setInt(1, account);
                sum += insert.executeUpdate() + update.executeUpdate() + checksum(select.executeQuery());
                if (id % 10 == 0) connection.commit();
            }
        }
        return sum;
    }

    private static long report(Connection connection) throws SQLException {
        long sum = 0;
        try (var statement = connection.createStatement()) {
            for (int digit = 0; digit < 10; digit++) {
                sum += checksum(statement.executeQuery(
                        "select owner, sum(amount) from account join entry on entry.account = account.id"
                                + " where note like '%" + digit + "%' group by owner order by 2 desc, 1"));
            }
        }
        return sum;
    }

    private static long checksum(ResultSet rows) throws SQLException {
        try (rows) {
            long sum = 0;
            while (rows.next()) sum = sum * 31 + rows.getString(1).hashCode() + rows.getBigDecimal(2).hashCode();
            return sum;
        }
    }
}
