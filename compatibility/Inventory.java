import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.HexFormat;
import org.sqlite.Function;

/** sqlite-jdbc: a JNI library unpacked from its jar, which calls back into Java and throws. */
final class Inventory {
    private static final class Reverse extends Function {
        @Override
        protected void xFunc() throws SQLException {
            result(new StringBuilder(value_text(0)).reverse().toString());
        }
    }

    public static void main(String[] arguments) throws SQLException {
        try (var connection = DriverManager.getConnection("jdbc:sqlite:inventory.db");
                var statement = connection.createStatement()) {
            Function.create(connection, "reverse", new Reverse());
            statement.execute("create table item(id integer primary key, name text, weight real, code blob)");
            connection.setAutoCommit(false);
            try (var insert = connection.prepareStatement("insert into item values (?, ?, ?, ?)")) {
                for (int id = 0; id < 20_000; id++) {
                    insert.setInt(1, id);
                    insert.setString(2, "pièce 🔩 " + id);
                    insert.setDouble(3, id / 7.0);
                    insert.setBytes(4, new byte[] {(byte) id, (byte) (id >> 8)});
                    insert.addBatch();
                }
                insert.executeBatch();
            }
            connection.commit();
            try (var rows = statement.executeQuery("select reverse(name), weight, code from item order by 1 limit 5")) {
                while (rows.next()) {
                    System.out.println(rows.getString(1) + " " + rows.getDouble(2) + " " + HexFormat.of().formatHex(rows.getBytes(3)));
                }
            }
            try {
                statement.execute("insert into item(id) values (1)");
            } catch (SQLException duplicate) {
                System.out.println(duplicate);
            }
        }
    }
}
