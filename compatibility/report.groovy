// Compiled by Groovy inside the executable: transforms, traits, metaclasses and a second script made at run time.

import groovy.json.JsonOutput
import groovy.json.JsonSlurper
import groovy.transform.Canonical
import groovy.transform.Memoized

trait Greeter {
    String greet() { "Dear $name" }
}

@Canonical
class Customer implements Greeter {
    String name
    BigDecimal spent

    def methodMissing(String method, arguments) { "$name cannot $method $arguments" }
}

@Memoized
BigInteger fibonacci(int n) { n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2) }

def orders = new JsonSlurper().parse(new File(args[0]), 'UTF-8')
def customers = orders.groupBy { it.customer }.collect { name, own -> new Customer(name, own*.total.sum()) }
customers.each { println "${it.greet()}: $it" }
println customers[0].fly(1, 'high')
println JsonOutput.toJson(customers.collectEntries { [it.name, it.spent] })

Integer.metaClass.squared = { -> delegate * delegate }
println((1..20_000).sum { it.squared() as long })
println fibonacci(90)
println new GroovyShell(new Binding(text: 'a1b22c333')).evaluate('text.findAll(/[0-9]+/)*.size()')

try {
    assert customers.size() == 3
} catch (AssertionError failure) {
    println failure.message
}
