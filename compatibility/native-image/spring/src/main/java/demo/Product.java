package demo;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.time.LocalDate;

@Entity
class Product {
    /** What clients send and get. */
    record Details(String name, int cents, LocalDate since) {}

    @Id
    private Long id;
    private String name;
    private int cents;
    private LocalDate since;

    Product() {}

    Product(long id, Details details) {
        this.id = id;
        name = details.name();
        cents = details.cents();
        since = details.since();
    }

    Details details() {
        return new Details(name, cents, since);
    }
}
