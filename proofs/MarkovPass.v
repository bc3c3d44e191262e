(** Part II's forward pass: facts that hold for any weights. *)

From Coq Require Export Classical_Prop FunctionalExtensionality.
From Twoheads Require Export Sums MarkovWeights Theorems.
Export Markov.

(** Settle each comparison of indices in the goal, by cases where it could go either way. *)
Ltac cases :=
  repeat (match goal with
  | |- context [?a <? ?b] => destruct (Nat.ltb_spec a b)
  | |- context [?a <=? ?b] => destruct (Nat.leb_spec a b)
  | |- context [?a =? ?b] => destruct (Nat.eqb_spec a b)
  end; try (exfalso; lia); cbn [indicator andb orb negb]).

(** * Sums *)

Lemma indicator_range b : 0 <= indicator b <= 1.
Proof. destruct b; cbn; lra. Qed.

Lemma sum_first n f : sum (S n) f = f O + Σ (i < n) f (S i).
Proof. change (S n) with (1 + n)%nat. rewrite sum_split. cbn. ring. Qed.

Lemma sum_prefix m n f :
  (m <= n)%nat -> (forall i, (m <= i < n)%nat -> f i = 0) -> sum n f = sum m f.
Proof.
  intros L H. replace n with (m + (n - m))%nat by lia.
  rewrite sum_split, (sum_zero (n - m)); [ring|]. intros; apply H; lia.
Qed.

Lemma sum_term n m f : (m < n)%nat -> (forall i, (i < n)%nat -> 0 <= f i) -> f m <= sum n f.
Proof.
  induction n; intros L H; [lia|cbn]. destruct (Nat.eq_dec m n) as [->|].
  - assert (0 <= sum n f) by (apply sum_nonneg; auto). lra.
  - assert (f m <= sum n f) by (apply IHn; auto; lia). specialize (H n (le_n _)). lra.
Qed.

Lemma sum_minus n f g : Σ (i < n) (f i - g i) = sum n f - sum n g.
Proof. induction n; cbn; lra. Qed.

Lemma sum_div n f z : Σ (i < n) f i / z = sum n f / z.
Proof. induction n; cbn; lra. Qed.

Lemma sum_reverse n f : sum (S n) f = Σ (j < S n) f (n - j)%nat.
Proof.
  induction n; [easy|]. rewrite (sum_first (S n) (fun j => f (S n - j)%nat)).
  cbn [Nat.sub]. rewrite <- IHn. cbn. ring.
Qed.

Lemma div_le a b c d : 0 < b -> 0 < d -> a * d <= c * b -> a / b <= c / d.
Proof.
  intros B D H. apply Rmult_le_reg_r with (b * d); [nra|].
  replace (a / b * (b * d)) with (a * d) by (field; lra).
  now replace (c / d * (b * d)) with (c * b) by (field; lra).
Qed.

Lemma div_nonneg a b : 0 <= a -> 0 < b -> 0 <= a / b.
Proof. intros A B%Rinv_0_lt_compat. unfold Rdiv. nra. Qed.

Lemma exp_le a b : a <= b -> exp a <= exp b.
Proof. intros [H| ->]; [left; now apply exp_increasing|lra]. Qed.

(** * Linear forms *)

Lemma read_e d i h : (i < d)%nat -> dot d (e i) h = h i.
Proof. rewrite dot_comm. apply dot_basis. Qed.
Lemma read_zero d h : dot d zero h = 0.
Proof. apply sum_zero. intros. unfold zero. ring. Qed.
Lemma read_add d u v h : dot d (u ⊕ v) h = dot d u h + dot d v h.
Proof. now rewrite !(dot_comm d _ h), dot_add. Qed.
Lemma read_scale d a v h : dot d (a ⊙ v) h = a * dot d v h.
Proof. rewrite !(dot_comm d _ h). apply dot_scale. Qed.
Lemma read_total d n f h : dot d (total n f) h = Σ (j < n) dot d (f j) h.
Proof.
  unfold dot, total. rewrite sum_swap. apply sum_ext; intros.
  rewrite Rmult_comm, <- sum_scale. apply sum_ext; intros; ring.
Qed.

Lemma read_symbol d size f h a : (a < size <= d)%nat ->
  (forall c, (c < size)%nat -> h c = e a c) -> dot d (of_symbol size f) h = f a.
Proof.
  intros A H. unfold of_symbol. rewrite read_total, (sum_single size a); [|lia|intros c ? ?];
    rewrite read_scale, read_e, H by lia; unfold e; cases; ring.
Qed.

Lemma read_only d r v c h : dot d (only r v c) h = e r c * dot d v h.
Proof. unfold only, e. cases; rewrite ?read_zero; ring. Qed.

Ltac read := repeat first [rewrite read_add | rewrite read_scale | rewrite read_zero | rewrite read_only].

(** * Matches *)

Lemma is_match_spec k x n i : is_match k x n i = true <->
  (k <= i <= n)%nat /\ forall j, (j < k)%nat -> x (i - S j)%nat = x (n - j)%nat.
Proof.
  unfold is_match. rewrite !andb_true_iff, !Nat.leb_le, forallb_forall.
  split; intros [B H]; split; auto; intros j J.
  - replace (n - j)%nat with (n + 1 - S j)%nat by lia. apply Nat.eqb_eq, H, in_seq. lia.
  - apply in_seq in J. destruct j; [lia|]. apply Nat.eqb_eq. rewrite H by lia. f_equal; lia.
Qed.

(** A position that is no match has a lag that is missing or wrong. *)
Lemma no_match k x n i : (i <= n)%nat -> is_match k x n i = false ->
  exists j, (j < k)%nat /\ ((i <= j)%nat \/ x (i - S j)%nat <> x (n - j)%nat).
Proof.
  intros I F. destruct (le_lt_dec k i); [|exists i; lia].
  apply NNPP. intros No. apply not_true_iff_false in F. apply F, is_match_spec.
  split; [lia|]. intros j J. apply NNPP. intros Ne. apply No. eauto.
Qed.

Lemma some_match k x n : matches k x n > 0 -> exists i, is_match k x n i = true.
Proof.
  unfold matches. induction (n + 1)%nat as [|m IH]; cbn [sum]; [lra|].
  destruct (is_match k x n m) eqn:E; [eauto|]. cbn. intros; apply IH; lra.
Qed.

(** * One head *)

Section Head.
  Variables (d : nat) (H : head) (h : stream) (n : nat).

  (** The weight of position i before the softmax divides, and the sum of these. *)
  Definition pull (i : nat) : R := indicator (visible H n i) * exp (score d H h n i).
  Definition pulls : R := sum (n + 1) pull.

  Lemma pull_nonneg i : 0 <= pull i.
  Proof. apply Rmult_le_pos; [apply indicator_range|left; apply exp_pos]. Qed.

  Lemma pulls_pos : 0 < pulls.
  Proof.
    assert (exists i, (i < n + 1)%nat /\ visible H n i = true) as (i & I & V).
    { unfold visible. destruct existsb eqn:E; [|exists O; split; [lia|apply orb_true_r]].
      apply existsb_exists in E as (j & J%in_seq & E). exists (n - j)%nat. split; [lia|].
      replace (n - (n - j))%nat with j by lia. now rewrite E. }
    eapply Rlt_le_trans; [|apply (sum_term _ i); auto using pull_nonneg].
    unfold pull. rewrite V. cbn. rewrite Rmult_1_l. apply exp_pos.
  Qed.

  Lemma attention_pull i : attention d H h n i = pull i / pulls.
  Proof. reflexivity. Qed.

  Lemma attend_pull c : attend d H h n c =
    (Σ (i < n + 1) pull i * (times d (value H) (h i) c + value_positions H (n - i) c)) / pulls.
  Proof. rewrite <- sum_div. apply sum_ext; intros. rewrite attention_pull. unfold Rdiv. ring. Qed.

  (** Once some lag that it sees exists, the head sees only what its mask allows. *)
  Lemma visible_sees j i : (j <= n)%nat -> sees H j = true -> visible H n i = sees H (n - i).
  Proof.
    intros J E. unfold visible. replace (existsb _ _) with true; [apply orb_false_r|].
    symmetry. apply existsb_exists. exists j. rewrite in_seq. split; [lia|easy].
  Qed.

  (** Between two positions in sight, a ratio of attentions is a difference of scores. *)
  Lemma attention_ratio g i j : visible H n i = true -> visible H n j = true ->
    exp g * attention d H h n j < attention d H h n i <-> g + score d H h n j < score d H h n i.
  Proof.
    intros I J. rewrite !attention_pull. unfold pull, Rdiv. rewrite I, J. cbn [indicator].
    rewrite !Rmult_1_l, <- Rmult_assoc, <- exp_plus.
    pose proof (Rinv_0_lt_compat _ pulls_pos). split; intros.
    - apply exp_lt_inv. eapply Rmult_lt_reg_r; eauto.
    - apply Rmult_lt_compat_r, exp_increasing; auto.
  Qed.

  Lemma attended_is_visible g i j :
    exp g * attention d H h n j < attention d H h n i -> visible H n i = true.
  Proof.
    rewrite !attention_pull. pose proof (div_nonneg _ _ (pull_nonneg j) pulls_pos).
    pose proof (exp_pos g). unfold pull at 2. destruct (visible H n i); [easy|]. cbn. nra.
  Qed.

  (** A head that sees the lags 0 ... k, with weight w j and value v j at lag j. *)
  Lemma attend_window k c w v : (forall j, sees H j = (j <=? k)) ->
    (forall j, (j <= k)%nat -> (j <= n)%nat -> exp (score d H h n (n - j)) = w j /\
       times d (value H) (h (n - j)%nat) c + value_positions H j c = v j) ->
    attend d H h n c = (w O * v O + Σ (j < k) indicator (j <? n) * (w (S j) * v (S j)))
                       / (w O + Σ (j < k) indicator (j <? n) * w (S j)).
  Proof.
    intros Sees W.
    assert (By_lag : forall f g, (forall j, (j <= k)%nat -> (j <= n)%nat -> f (n - j)%nat = g j) ->
      Σ (i < n + 1) pull i * f i = w O * g O + Σ (j < k) indicator (j <? n) * (w (S j) * g (S j))).
    { intros f g E. rewrite Nat.add_1_r, sum_reverse.
      assert (T : forall j, (j <= n)%nat ->
                  pull (n - j) * f (n - j)%nat = indicator (j <=? k) * (w j * g j)).
      { intros j J. unfold pull. rewrite (visible_sees O), Sees by (rewrite ?Sees; auto with arith).
        replace (n - (n - j))%nat with j by lia. cases; [|ring].
        rewrite E, (proj1 (W j ltac:(lia) J)) by lia. ring. }
      rewrite sum_first, T by lia. f_equal; [cbn; ring|].
      rewrite (sum_prefix (min n k) n), (sum_prefix (min n k) k); try lia;
        [apply sum_ext|..]; intros; rewrite ?T by lia; cases; ring. }
    rewrite attend_pull, (By_lag _ v).
    - f_equal. transitivity (Σ (i < n + 1) pull i * 1); [apply sum_ext; intros; ring|].
      rewrite (By_lag _ (fun _ => 1)) by auto. f_equal; [|apply sum_ext; intros]; ring.
    - intros j K J. replace (n - (n - j))%nat with j by lia. now apply W.
  Qed.

  (** A score is a sum over the rows in which the query is not zero. *)
  Lemma score_rows m i : (m <= d)%nat -> (forall r, (m <= r)%nat -> dot d (query H r) (h n) = 0) ->
    score d H h n i =
    Σ (r < m) (dot d (key H r) (h i) + key_positions H (n - i) r) * dot d (query H r) (h n).
  Proof.
    intros L Z. apply (sum_prefix m d); [easy|]. intros r R. unfold times. rewrite Z by lia. ring.
  Qed.
End Head.
